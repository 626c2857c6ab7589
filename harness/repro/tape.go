package main

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// endpointPath starts the path of each endpoint that a provider is given. Some clients insist on a version in it.
const endpointPath = "/repro/v1"

// An exchange is a recorded request and its reply. Status 0 is a connection that broke before the reply.
type exchange struct {
	Method string
	URL    string
	// Call names the operation, in an API that sends them all to one URL.
	Call    string
	Request string
	Status  int
	Headers [][2]string
	Body    string
	Binary  []byte
	// Cut says that the connection broke before the end of the body.
	Cut bool
}

func (e exchange) content() []byte {
	return append([]byte(e.Body), e.Binary...)
}

// A tape gives each request its recorded replies in order, and then the last again.
type tape struct {
	exchanges []exchange
	played    []bool
	// renamed holds pairs: a name that the provider generated when it was recorded, and the one that it has now.
	renamed []string
}

var (
	word      = regexp.MustCompile(`[\w-]+`)
	generated = regexp.MustCompile(`^[\w-]{7,}$`)
)

func newTape(exchanges []exchange) *tape {
	return &tape{exchanges: exchanges, played: make([]bool, len(exchanges))}
}

func callOf(request *http.Request, body string) string {
	if target := request.Header.Get("X-Amz-Target"); target != "" {
		return target[strings.LastIndex(target, ".")+1:]
	}
	fields, _ := url.ParseQuery(request.URL.RawQuery + "&" + body)
	return fields.Get("Action")
}

func segments(path string) []string {
	return strings.FieldsFunc(path, func(character rune) bool { return character == '/' })
}

// renamings gives the pairs of names in which two paths differ, and whether they differ in nothing else. A request
// that came to the endpoint has only the end of its path.
func renamings(recorded, live []string, isDirect bool) ([]string, bool) {
	if isDirect && len(recorded) > len(live) && len(live) > 0 {
		recorded = recorded[len(recorded)-len(live):]
	}
	if len(recorded) != len(live) {
		return nil, false
	}
	var pairs []string
	for index, old := range recorded {
		if old == live[index] {
			continue
		}
		if len(old) != len(live[index]) || !generated.MatchString(old) || !strings.ContainsAny(old, "0123456789") {
			return nil, false
		}
		pairs = append(pairs, old, live[index])
	}
	return pairs, true
}

// difference counts the words that only one of two texts has.
func difference(one, other string) int {
	sides := map[string]int{}
	for side, text := range []string{one, other} {
		for _, found := range word.FindAllString(text, -1) {
			sides[found] |= 1 << side
		}
	}
	count := 0
	for _, found := range sides {
		if found != 3 {
			count++
		}
	}
	return count
}

func (t *tape) play(request *http.Request, body string, isDirect bool) (exchange, bool) {
	path, call := request.URL.Path, callOf(request, body)
	if isDirect {
		path = strings.TrimPrefix(path, endpointPath)
	}
	best, least, renamed := -1, 0, []string(nil)
	for index, candidate := range t.exchanges {
		address, err := url.Parse(candidate.URL)
		if err != nil || candidate.Method != request.Method || candidate.Call != call {
			continue
		}
		pairs, fits := renamings(segments(address.Path), segments(path), isDirect)
		if !fits {
			continue
		}
		distance := 1000*len(pairs) + difference(address.RawQuery+" "+candidate.Request, request.URL.RawQuery+" "+body)
		if !isDirect {
			distance += 1000 * difference(address.Host, request.Host)
		}
		if best < 0 || distance < least || (distance == least && t.played[best]) {
			best, least, renamed = index, distance, pairs
		}
	}
	if best < 0 {
		return exchange{}, false
	}
	t.played[best] = true
	t.renamed = append(t.renamed, renamed...)
	found := t.exchanges[best]
	found.Body = strings.NewReplacer(t.renamed...).Replace(found.Body)
	return found, true
}

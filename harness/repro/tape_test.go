package main

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

func serve(t *testing.T, exchanges ...exchange) (*server, func(method, address, body string) string) {
	s, err := listen()
	if err != nil {
		t.Fatal(err)
	}
	s.begin(exchanges)
	roots := x509.NewCertPool()
	roots.AddCert(s.authority)
	proxy := http.ProxyURL(&url.URL{Scheme: "http", Host: s.address})
	client := http.Client{Transport: &http.Transport{Proxy: proxy, TLSClientConfig: &tls.Config{RootCAs: roots}}}
	return s, func(method, address, body string) string {
		request, _ := http.NewRequest(method, address, strings.NewReader(body))
		reply, err := client.Do(request)
		if err != nil {
			return "broken"
		}
		text, err := io.ReadAll(reply.Body)
		if err != nil {
			return "cut"
		}
		return reply.Status[:3] + " " + string(text)
	}
}

func TestEachRequestGetsItsOwnRepliesInOrderAndThenTheLastAgain(t *testing.T) {
	read := func(name, body string) exchange {
		return exchange{Method: "POST", URL: "https://a.test/", Call: "Get", Request: "Action=Get&Name=" + name, Status: 200, Body: body}
	}
	_, ask := serve(t, read("a", "making"), read("b", "other"), read("a", "made"))
	for _, expected := range []string{"200 making", "200 made", "200 made"} {
		if got := ask("POST", "https://a.test/", "Action=Get&Name=a"); got != expected {
			t.Errorf("got %q, not %q", got, expected)
		}
	}
}

func TestARequestThatIsNotRecordedIsRefusedAndNamed(t *testing.T) {
	s, ask := serve(t, exchange{Method: "GET", URL: "https://a.test/things/one", Status: 200})
	if got := ask("GET", "https://a.test/things/two", ""); got[:3] != "400" || s.missed() != "GET a.test/things/two" {
		t.Errorf("got %q, and missed %q", got, s.missed())
	}
}

func TestAnEndpointTakesTheEndOfAPathAndAGeneratedNameFollowsTheRequest(t *testing.T) {
	s, ask := serve(t, exchange{Method: "GET", URL: "https://a.test/compute/v1/things/name-2024", Status: 200, Body: "is name-2024"})
	if got := ask("GET", s.endpoint()+"/things/name-2031", ""); got != "200 is name-2031" {
		t.Errorf("got %q", got)
	}
}

func TestAConnectionBreaksAsItDid(t *testing.T) {
	_, ask := serve(t, exchange{Method: "POST", URL: "https://a.test/a"}, exchange{Method: "POST", URL: "https://a.test/b", Status: 200, Body: "{", Cut: true})
	if got := ask("POST", "https://a.test/a", "") + ", " + ask("POST", "https://a.test/b", ""); got != "broken, cut" {
		t.Errorf("got %q", got)
	}
}

func TestTheSealedEnvironmentHasNoCredentialAndNoWayRoundTheProxy(t *testing.T) {
	t.Setenv("AWS_SECRET_ACCESS_KEY", "real")
	t.Setenv("HTTPS_PROXY", "http://real.test")
	s, _ := serve(t)
	space := workspace{root: t.TempDir(), server: s}
	last := map[string]string{}
	for _, setting := range space.sealed(step{Env: map[string]string{"NO_PROXY": "*", "HOME": "/real"}}) {
		name, value, _ := strings.Cut(setting, "=")
		last[name] = value
	}
	if last["AWS_SECRET_ACCESS_KEY"]+last["NO_PROXY"] != "" || last["HTTPS_PROXY"] != "http://"+s.address || last["HOME"] != space.path("home") {
		t.Errorf("got %v", last)
	}
}

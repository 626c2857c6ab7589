// This program shows a provider's bug with only Go and the CLI. It answers the provider's requests from repro.json, on
// loopback, and runs the CLI on the configuration in ../scenario.
//
//	go run .                          the release that the report names
//	go run . -provider PATH           your own build
//	go run . -provider PATH -debug    the same, waiting for a debugger to attach
//
// It exits with 0 if the bug shows, with 1 if it does not, and with 2 if it cannot tell.
package main

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

// A plan is the contents of repro.json.
type plan struct {
	CLI       string
	Providers []provider // The first has the bug.
	// Env holds the fake credentials and the endpoints. In a value, {server} is the address of the replies and
	// {authority} is the file with their certificate.
	Env        map[string]string
	Kubeconfig bool
	State      string
	Steps      []step
	// Signs are the patterns that the output of the last step matches when the bug shows.
	Signs []string
}

type provider struct {
	Name      string
	Addresses []string
	Version   string
	build     string
}

type step struct {
	Name string
	// Config is the folder of its configuration, within the scenario.
	Config    string
	Backend   bool
	Variables json.RawMessage
	VarFiles  []string
	Env       map[string]string
	Commands  [][]string
	Succeeds  bool
	Exchanges []exchange
}

func main() {
	shown, err := run()
	switch {
	case err != nil:
		fmt.Fprintln(os.Stderr, "repro:", err)
		os.Exit(2)
	case shown:
		fmt.Println("repro: the bug shows.")
	default:
		fmt.Println("repro: the bug does not show.")
		os.Exit(1)
	}
}

func run() (bool, error) {
	var plan plan
	text, err := os.ReadFile("repro.json")
	if err != nil {
		return false, fmt.Errorf("%w; run this in the folder repro", err)
	}
	if err := json.Unmarshal(text, &plan); err != nil {
		return false, fmt.Errorf("repro.json: %w", err)
	}
	name := flag.String("cli", "", "the `program` to run, in place of tofu or terraform")
	debug := flag.Bool("debug", false, "start your build for the last step, and wait for a debugger to attach to it")
	log := flag.String("log", "", "keep the CLI's debug log in this `file`")
	flag.Func("provider", "your own build, as `PATH` or NAME=PATH", plan.useBuild)
	flag.Parse()
	if *debug && (len(plan.Providers) == 0 || plan.Providers[0].build == "") {
		return false, errors.New("-debug needs your own build; name it with -provider")
	}
	cli, err := findCLI(*name, plan.CLI)
	if err != nil {
		return false, err
	}
	root, err := os.MkdirTemp("", "repro")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(root)
	server, err := listen()
	if err != nil {
		return false, err
	}
	space := workspace{plan: plan, root: root, cli: cli, server: server}
	if space.log = space.path("debug.log"); *log != "" {
		if space.log, err = filepath.Abs(*log); err != nil {
			return false, err
		}
	}
	if err := space.create(); err != nil {
		return false, err
	}
	for index, step := range plan.Steps {
		fmt.Printf("repro: step %q\n", step.Name)
		isLast := index == len(plan.Steps)-1
		if index == 0 || step.Config != plan.Steps[index-1].Config {
			if err := space.install(step); err != nil {
				return false, err
			}
		}
		output, failure := space.run(step, *debug && isLast)
		var exit *exec.ExitError
		switch {
		case failure != nil && !errors.As(failure, &exit):
			return false, failure
		case isLast && plan.shows(output):
			return true, nil
		case failure != nil && step.Succeeds && !isLast:
			return false, fmt.Errorf("step %q fails before the place of the bug", step.Name)
		}
	}
	if missed := server.missed(); missed != "" {
		fmt.Printf("repro: there was no reply for %s, so the provider may not have come to the bug.\n", missed)
	}
	return false, nil
}

func (p *plan) useBuild(given string) (err error) {
	name, path, isNamed := strings.Cut(given, "=")
	if !isNamed {
		path = given
	}
	if _, err := os.Stat(path); err != nil {
		return err
	}
	for index := range p.Providers {
		if !isNamed || p.Providers[index].Name == name {
			p.Providers[index].build, err = filepath.Abs(path)
			return err
		}
	}
	return errors.New("the configuration uses no such provider")
}

func (p *plan) shows(output string) bool {
	// The CLI wraps its errors.
	line := strings.Join(strings.Fields(output), " ")
	for _, sign := range p.Signs {
		if found, _ := regexp.MatchString(sign, line); !found {
			return false
		}
	}
	return true
}

func findCLI(given, usual string) (string, error) {
	names := []string{usual, "tofu", "terraform"}
	if given != "" {
		names = []string{given}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", fmt.Errorf("cannot find %s; name the CLI with -cli", names[0])
}

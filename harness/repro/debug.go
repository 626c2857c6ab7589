package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

const reattach = "TF_REATTACH_PROVIDERS"

// startForDebugger starts a build in its debug mode. This program starts it, and not the debugger, so that it has the
// sealed environment. It gives the setting that leads the CLI to it, and a function that ends it and gives its errors.
func startForDebugger(provider provider, dir string, env []string) (string, func() string, error) {
	var printed bytes.Buffer
	process := exec.Command(provider.build, "-debug")
	process.Dir, process.Env, process.Stderr = dir, env, &printed
	output, err := process.StdoutPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		return "", nil, err
	}
	stop := func() string {
		// A provider that has crashed has ended already.
		_ = process.Process.Kill()
		_ = process.Wait()
		return "\n" + printed.String()
	}
	for lines := bufio.NewScanner(output); lines.Scan(); {
		line := lines.Text()
		start, end := strings.Index(line, "{"), strings.LastIndex(line, "}")
		var offered map[string]json.RawMessage
		if !strings.Contains(line, reattach) || start < 0 || end < start || json.Unmarshal([]byte(line[start:end+1]), &offered) != nil {
			continue
		}
		// A build names itself under one registry, and the CLI may look under the other.
		all := map[string]json.RawMessage{}
		for _, settings := range offered {
			for _, address := range provider.Addresses {
				all[address] = settings
			}
		}
		go io.Copy(io.Discard, output)
		fmt.Printf("repro: attach a debugger, as with `dlv attach %d`. Let it continue, and then press Enter here.\n", process.Process.Pid)
		_, _ = bufio.NewReader(os.Stdin).ReadString('\n')
		text, err := json.Marshal(all)
		return reattach + "=" + string(text), stop, err
	}
	stop()
	return "", nil, errors.New("the build has no -debug mode: " + printed.String())
}

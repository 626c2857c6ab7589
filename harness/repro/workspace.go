package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
)

const scenario = "../scenario"

// A workspace is the temporary folder in which the CLI runs, with a home of its own.
type workspace struct {
	plan   plan
	root   string
	cli    string
	server *server
	log    string
}

func (w *workspace) path(parts ...string) string {
	return filepath.Join(append([]string{w.root}, parts...)...)
}

func write(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}

func copyFile(from, to string) error {
	contents, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return os.WriteFile(to, contents, 0o755)
}

func (w *workspace) create() error {
	files := map[string]string{"authority.pem": w.server.authorityPEM(), "sealed.tfrc": "", "tmp/.keep": "", "home/.keep": ""}
	if w.plan.Kubeconfig {
		files["home/.kube/config"] = fmt.Sprintf(`{"apiVersion": "v1", "kind": "Config", "current-context": "provoke",
			"clusters": [{"name": "provoke", "cluster": {"server": %q}}],
			"contexts": [{"name": "provoke", "context": {"cluster": "provoke"}}]}`, w.server.endpoint())
	}
	var built []string
	for _, provider := range w.plan.Providers {
		if provider.build == "" {
			continue
		}
		for _, address := range provider.Addresses {
			built = append(built, fmt.Sprintf("%q", address))
			name := "terraform-provider-" + provider.Name + "_v" + provider.Version
			if runtime.GOOS == "windows" {
				name += ".exe"
			}
			to := w.path("mirror", address, provider.Version, runtime.GOOS+"_"+runtime.GOARCH, name)
			if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
				return err
			}
			// Windows lets few users make a link.
			if os.Symlink(provider.build, to) != nil {
				if err := copyFile(provider.build, to); err != nil {
					return err
				}
			}
		}
	}
	if list := strings.Join(built, ", "); list != "" {
		files["builds.tfrc"] = fmt.Sprintf(
			"provider_installation {\nfilesystem_mirror {\npath = %q\ninclude = [%s]\n}\ndirect {\nexclude = [%s]\n}\n}\n",
			filepath.ToSlash(w.path("mirror")), list, list)
	}
	for name, text := range files {
		if err := write(w.path(name), text); err != nil {
			return err
		}
	}
	if w.plan.State == "" {
		return nil
	}
	return copyFile(filepath.Join(scenario, w.plan.State), w.path("work", "terraform.tfstate"))
}

// install puts a step's configuration in place, and has the CLI fetch the providers. That alone uses your own
// environment, for your proxy or mirror. It starts no provider, and the backend is always a local one.
func (w *workspace) install(step step) error {
	for _, pattern := range []string{"*.tf", "*.tf.json", "*.tofu", "*.tofu.json"} {
		earlier, _ := fs.Glob(os.DirFS(w.path("work")), pattern)
		for _, name := range earlier {
			if err := os.Remove(w.path("work", name)); err != nil {
				return err
			}
		}
	}
	from := filepath.Join(scenario, step.Config)
	err := fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return copyFile(filepath.Join(from, name), w.path("work", name))
	})
	if err != nil {
		return err
	}
	lock := ""
	for _, provider := range w.plan.Providers {
		for _, address := range provider.Addresses {
			lock += fmt.Sprintf("provider %q {\n  version = %q\n}\n", address, provider.Version)
		}
	}
	if err := write(w.path("work", ".terraform.lock.hcl"), lock); err != nil {
		return err
	}
	if step.Backend {
		if err := write(w.path("work", "zzz_repro_override.tf"), "terraform {\n  backend \"local\" {}\n}\n"); err != nil {
			return err
		}
	}
	init := exec.Command(w.cli, "init", "-input=false", "-no-color")
	init.Dir = w.path("work")
	for _, setting := range os.Environ() {
		if !strings.HasPrefix(setting, "TF_") || strings.HasPrefix(setting, "TF_CLI_CONFIG_FILE=") {
			init.Env = append(init.Env, setting)
		}
	}
	if _, err := os.Stat(w.path("builds.tfrc")); err == nil {
		init.Env = append(init.Env, "TF_CLI_CONFIG_FILE="+w.path("builds.tfrc"))
	}
	if output, err := init.CombinedOutput(); err != nil {
		return fmt.Errorf("init fails (%w); name a build of your own with -provider PATH:\n%s", err, output)
	}
	return nil
}

// sealed is the environment of everything that runs a provider. It holds none of your credentials, its home is empty,
// and its proxy is the server of the replies, which connects to nothing. Of two settings of a name, the last counts.
func (w *workspace) sealed(step step) []string {
	var env []string
	if value, isSet := os.LookupEnv("SystemRoot"); isSet {
		env = append(env, "SystemRoot="+value)
	}
	fill := strings.NewReplacer("{server}", w.server.address, "{authority}", w.path("authority.pem"))
	for _, settings := range []map[string]string{w.plan.Env, step.Env} {
		for name, value := range settings {
			env = append(env, name+"="+fill.Replace(value))
		}
	}
	set := func(value string, names ...string) {
		for _, name := range names {
			env = append(env, name+"="+value)
		}
	}
	set(w.path("home"), "HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PATH")
	set(w.path("tmp"), "TMPDIR", "TMP", "TEMP")
	set("http://"+w.server.address, "HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy")
	set("", "NO_PROXY", "no_proxy")
	set(w.path("sealed.tfrc"), "TF_CLI_CONFIG_FILE")
	set("1", "CHECKPOINT_DISABLE", "TF_IN_AUTOMATION")
	set("repro", "USER")
	set("DEBUG", "TF_LOG")
	set(w.log, "TF_LOG_PATH")
	return env
}

// run gives all that the CLI printed, and the trace of any crash.
func (w *workspace) run(step step, debug bool) (string, error) {
	w.server.begin(step.Exchanges)
	if err := write(w.path("step.tfvars.json"), string(step.Variables)); err != nil {
		return "", err
	}
	var files []string
	for _, name := range step.VarFiles {
		path, err := filepath.Abs(filepath.Join(scenario, name))
		if err != nil {
			return "", err
		}
		files = append(files, "-var-file="+path)
	}
	files = append(files, "-var-file="+w.path("step.tfvars.json"))
	env, stop := w.sealed(step), func() string { return "" }
	if debug {
		var attach string
		var err error
		if attach, stop, err = startForDebugger(w.plan.Providers[0], w.path("work"), env); err != nil {
			return "", err
		}
		env = append(env, attach)
	}
	var output bytes.Buffer
	before, _ := os.ReadFile(w.log)
	var failure error
	for _, words := range step.Commands {
		command := exec.Command(w.cli)
		for _, word := range words {
			if word == "{variables}" {
				command.Args = append(command.Args, files...)
			} else {
				command.Args = append(command.Args, word)
			}
		}
		both := io.MultiWriter(os.Stdout, &output)
		command.Dir, command.Env, command.Stdout, command.Stderr = w.path("work"), env, both, both
		if failure = command.Run(); failure != nil {
			break
		}
	}
	after, _ := os.ReadFile(w.log)
	crash := crashIn(string(after[min(len(before), len(after)):]) + stop())
	if !crashStart.MatchString(output.String()) {
		fmt.Print(crash)
	}
	return output.String() + crash, failure
}

var (
	crashStart = regexp.MustCompile(`(?m)^(panic|fatal error): `)
	relayed    = regexp.MustCompile(`(?m)^\S+ \[[A-Z]+\] +(provider|plugin)\.terraform-provider-\S+: ?`)
	ownLine    = regexp.MustCompile(`(?m)^\d{4}[-/]\d\d[-/]\d\d[T ].*\n`)
)

// crashIn gives the stack trace in a log. Some releases of the CLIs print it nowhere else.
func crashIn(log string) string {
	text := ownLine.ReplaceAllString(relayed.ReplaceAllString(log, ""), "")
	if start := crashStart.FindStringIndex(text); start != nil {
		return text[start[0]:]
	}
	return ""
}

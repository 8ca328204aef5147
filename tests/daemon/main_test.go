// Package daemon tests real daemon processes from the outside.
//
// GROTTO_BUILD names the build folder, which must hold bin/grotto, bin/libcontended_connect.so,
// reference/release/grotto-reference and the 2 KiB development keys in test-keys/ours.
// GROTTO_PACKAGED may name a package's program, to be tested in place of bin/grotto.
package daemon

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// patience turns a hang into a failure. No test is about speed.
const patience = 3 * time.Minute

var grotto, reference, keyDir string

func TestMain(m *testing.M) {
	build, err := filepath.Abs(os.Getenv("GROTTO_BUILD"))
	grotto = cmp.Or(os.Getenv("GROTTO_PACKAGED"), filepath.Join(build, "bin", "grotto"))
	reference = filepath.Join(build, "reference", "release", "grotto-reference")
	keyDir = filepath.Join(build, "test-keys", "ours")
	for _, path := range []string{grotto, reference, keyDir} {
		if err == nil {
			_, err = os.Stat(path)
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "GROTTO_BUILD must name a complete build folder:", err)
		os.Exit(1)
	}
	os.Unsetenv("RUST_LOG")
	os.Unsetenv("FIL_PROOFS_PARAMETER_CACHE")
	m.Run()
}

// patient returns a context that ends with the test, or when patience runs out.
func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// wantLines checks that each pattern matches a whole line, and that they come in this order.
func wantLines(t *testing.T, text string, patterns ...string) {
	t.Helper()
	rest := text
	for _, pattern := range patterns {
		match := regexp.MustCompile("(?m)^" + pattern + "$").FindStringIndex(rest)
		if match == nil {
			t.Errorf("no line %q, or not in its place, in:\n%s", pattern, text)
			return
		}
		rest = rest[match[1]:]
	}
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	contents, err := os.ReadFile(path)
	check(t, err)
	return string(contents)
}

func tempFile(t *testing.T, name, contents string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(contents), 0o600))
	return path
}

// command prepares a process that cannot outlive the test.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(patient(t), program, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

type output struct {
	stdout, stderr string
	exitCode       int
}

func run(t *testing.T, cmd *exec.Cmd) output {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return output{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// succeed returns the standard output of a command that must exit with 0.
func succeed(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out := run(t, cmd)
	if out.exitCode != 0 {
		t.Fatalf("%v: %v\n%s%s", cmd, cmd.ProcessState, out.stdout, out.stderr)
	}
	return out.stdout
}

// fail returns the output of a command that must exit with 1.
func fail(t *testing.T, cmd *exec.Cmd) output {
	t.Helper()
	out := run(t, cmd)
	if out.exitCode != 1 {
		t.Fatalf("%v: %v, want exit status 1\n%s%s", cmd, cmd.ProcessState, out.stdout, out.stderr)
	}
	return out
}

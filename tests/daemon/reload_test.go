// SIGHUP has the daemon read its configuration again. lotus_reload_test.go covers the miners.

package daemon

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/grpc/codes"

	pb "grotto/tests/daemon/cuzkpb"
)

var endOfReload = regexp.MustCompile(`the configuration was reloaded|the reload changed nothing.*\n`)

func (d *daemon) configPath() string { return d.cmd.Args[slices.Index(d.cmd.Args, "--config")+1] }

func overwrite(t *testing.T, path, contents string) {
	t.Helper()
	check(t, os.WriteFile(path, []byte(contents), 0o600))
}

// hangUp sends SIGHUP, and returns what the daemon logs until it has dealt with it.
func (d *daemon) hangUp(t *testing.T) (logged string) {
	t.Helper()
	before := len(d.log(t))
	check(t, d.cmd.Process.Signal(syscall.SIGHUP))
	eventually(t, "the reload ends", func() bool {
		logged = d.log(t)[before:]
		return endOfReload.MatchString(logged)
	})
	return logged
}

// reload is for a configuration that must be taken.
func (d *daemon) reload(t *testing.T, config string) (logged string) {
	t.Helper()
	overwrite(t, d.configPath(), config)
	logged = d.hangUp(t)
	wantText(t, logged, "the configuration was reloaded")
	return logged
}

func TestReloadAppliesTheLogLevelAndNamesWhatNeedsARestart(t *testing.T) {
	d := serve(t, "scheduler.max_overtakes = 3\nsynthesis.threads = 1")
	wantFailure(t, d.prove(t, junkPoSt(100)), "invalid input: ")
	const changed = "logging.level = 'debug'\n[scheduler]\nmax_overtakes = 3\nmax_queued_jobs = 9"
	for range 2 {
		logged := d.reload(t, changed)
		wantLines(t, logged, `.* warning scheduler.max_queued_jobs has changed, which takes a restart`, `.* synthesis.threads has changed.*`)
		wantEqual(t, "settings named", strings.Count(logged, "takes a restart"), 2)
	}
	wantEqual(t, "debug lines so far", strings.Count(d.log(t), " debug "), 0)
	d.prove(t, junkPoSt(100))
	d.awaitLog(t, ` debug `)
}

func TestReloadAppliesAllowListsToOpenConnectionsTooAndLosesNoJob(t *testing.T) {
	d := serve(t, withStatusPages+"daemon.allow = ['127.0.0.1', '127.0.0.2']")
	leaving, r := dialFrom(t, "127.0.0.2", d.address), sample(t, "wpost-2k", "")
	proving := leaving.startProving(patient(t), r)
	eventually(t, "the job is taken", func() bool { s := d.status(t); return load(s) > 0 || s.TotalProofsCompleted > 0 })

	logged := d.reload(t, withStatusPages+"daemon.allow = ['127.0.0.1', '127.0.0.3']\ndaemon.status_allow = ['127.0.0.4']")
	wantEqual(t, "restarts asked for", strings.Count(logged, "restart"), 0)
	_, err := leaving.GetStatus(patient(t), &pb.GetStatusRequest{})
	wantCode(t, err, codes.PermissionDenied, "127.0.0.2 is not in daemon.allow")
	dialFrom(t, "127.0.0.2", d.address).wantEachService(t, codes.Unavailable)
	dialFrom(t, "127.0.0.3", d.address).wantEachService(t, codes.OK)
	for source, want := range map[string]int{"127.0.0.1": http.StatusForbidden, "127.0.0.4": http.StatusOK} {
		code, _ := d.getFrom(t, source, "/healthz")
		wantEqual(t, "code for "+source, code, want)
	}
	wantProof(t, r, proving.result(t))
}

func TestReloadKeepsTheListOfAPortThatTheFileHasNarrowed(t *testing.T) {
	d := serve(t, "daemon.status_listen = '0.0.0.0:0'\ndaemon.status_allow = ['127.0.0.4']")
	wantText(t, d.reload(t, withStatusPages), "the allow-lists stay as they were",
		"daemon.status_listen has changed, which takes a restart")
	code, _ := d.getFrom(t, "127.0.0.2", "/healthz")
	wantEqual(t, "code for a stranger", code, http.StatusForbidden)
}

func TestReloadAppliesCertificatesAndTheToken(t *testing.T) {
	first, second := certify(t, "first", nil, time.Hour), certify(t, "second", nil, time.Hour)
	tokenFile := tempFile(t, "token", testToken)
	callersOf := func(authority *certified) string {
		return fmt.Sprintf("client_ca = %q\ntoken_file = %q", authority.certPath, tokenFile)
	}
	d := serveTLS(t, first, "", callersOf(first))
	oldCaller, newCaller := certify(t, "old", first, time.Hour), certify(t, "new", second, time.Hour)
	connected := d.dialAs(t, oldCaller, testToken)
	connected.wantEachService(t, codes.OK)

	const newToken = "another-token-for-these-tests"
	overwrite(t, tokenFile, newToken)
	server := certify(t, "daemon", second, time.Hour)
	logged := d.reload(t, tlsSection("127.0.0.1:0", server.certPath, server.keyPath, callersOf(second)))
	wantEqual(t, "restarts asked for", strings.Count(logged, "restart"), 0)
	_, err := connected.GetStatus(patient(t), &pb.GetStatusRequest{})
	wantCode(t, err, codes.Unauthenticated)
	d.authority = second
	d.dialAs(t, oldCaller, newToken).wantEachService(t, codes.Unavailable)
	d.dialAs(t, newCaller, newToken).wantEachService(t, codes.OK)
}

func TestReloadNeverLeavesTheTLSPortOpen(t *testing.T) {
	authority := certify(t, "authority", nil, time.Hour)
	d := serveTLS(t, authority, "", fmt.Sprintf("token_file = %q", tempFile(t, "token", testToken)))
	server := certify(t, "daemon", authority, time.Hour)
	for _, config := range []string{
		tlsSection("127.0.0.1:0", server.certPath, server.keyPath, fmt.Sprintf("client_ca = %q", authority.certPath)),
		"# no [tls] at all",
	} {
		wantText(t, d.reload(t, config), "tls.token_file has changed, which takes a restart")
		_, err := d.dialAs(t, nil, "").GetStatus(patient(t), &pb.GetStatusRequest{})
		wantCode(t, err, codes.Unauthenticated)
	}
}

func TestABadFileChangesNothing(t *testing.T) {
	authority := certify(t, "authority", nil, time.Hour)
	callers := fmt.Sprintf("token_file = %q", tempFile(t, "token", testToken))
	d := serveTLS(t, authority, "daemon.allow = ['127.0.0.1']\n", callers)
	other := certify(t, "other", nil, time.Hour)
	sound := tlsSection("127.0.0.1:0", other.certPath, other.keyPath, callers) + "\n"
	cutShort := tempFile(t, "chain.crt", readFile(t, other.certPath)+readFile(t, authority.certPath)[:200])
	const opening = "daemon.allow = ['127.0.0.2']\nlogging.level = 'off'\n"

	for config, cause := range map[string]string{
		"[tls":                       "line 3",
		"gpus.devices = 1\n" + sound: "gpus.devices: it must be a list",
		tlsSection("127.0.0.1:0", other.certPath, authority.keyPath, callers): "it is not the certificate's key",
		tlsSection("127.0.0.1:0", cutShort, other.keyPath, callers):           "its certificate number 2 is damaged",
		sound + "[lotus]\nlisten = '127.0.0.1:0'\napi_info_file = '/absent'":  "lotus.api_info_file: /absent",
	} {
		overwrite(t, d.configPath(), opening+config)
		wantText(t, d.hangUp(t), "the reload changed nothing: ", cause)
	}
	check(t, os.Remove(d.configPath()))
	wantText(t, d.hangUp(t), "the reload changed nothing: ", "it is missing")

	dialFrom(t, "127.0.0.2", d.address).wantEachService(t, codes.Unavailable)
	d.dialAs(t, nil, testToken).wantEachService(t, codes.OK)
}

func TestReloadDoesNotTakeASpentPipeForAnEmptyFile(t *testing.T) {
	cmd := serveCommand(t, "127.0.0.1:0", "")
	cmd.Args = append(cmd.Args, "--config", "/dev/stdin")
	cmd.Stdin = strings.NewReader("daemon.allow = ['127.0.0.1']")
	d := start(t, cmd)
	wantText(t, d.hangUp(t), "the reload changed nothing: /dev/stdin")
	dialFrom(t, "127.0.0.2", d.address).wantEachService(t, codes.Unavailable)
}

func TestTheStatusPortHasAFlag(t *testing.T) {
	cmd := serveCommand(t, "127.0.0.1:0", "")
	cmd.Args = append(cmd.Args, "--status-listen", "127.0.0.1:0")
	start(t, cmd).wantPage(t, "/healthz", http.StatusOK)
	wantText(t, fail(t, command(t, grotto, "serve", "--status-listen", "9821")).stderr, "--status-listen: ")
}

// Whether the daemon can prove, as each of its reports tells it.

package daemon

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	pb "grotto/tests/daemon/cuzkpb"
)

type readinessReport struct {
	Ready     bool
	Obstacles []string
	Circuits  []struct {
		ID                 string `json:"circuit_id"`
		State, Reason, Fix string
	}
	WhyOnCPU        string `json:"why_on_cpu"`
	DevelopmentKeys bool   `json:"development_keys"`
}

func (d *daemon) readiness(t *testing.T) readinessReport {
	t.Helper()
	_, body := d.get(t, "/status")
	return decode[struct{ Readiness readinessReport }](t, body).Readiness
}

// about gives a circuit's state, reason and fix in one line.
func (r readinessReport) about(id string) string {
	for _, circuit := range r.Circuits {
		if circuit.ID == id {
			return strings.TrimSpace(circuit.State + ": " + circuit.Reason + " " + circuit.Fix)
		}
	}
	return "not reported"
}

func (d *daemon) awaitCircuit(t *testing.T, id, text string) {
	t.Helper()
	d.wantPage(t, "/healthz", http.StatusOK)
	if len(d.readiness(t).Circuits) == 0 {
		t.Fatal("/status tells of no circuit")
	}
	eventually(t, id+" is "+text, func() bool { return strings.Contains("="+d.readiness(t).about(id), text) })
}

func (d *daemon) wantPage(t *testing.T, path string, code int, parts ...string) {
	t.Helper()
	response, body := d.get(t, path)
	wantEqual(t, path, response.StatusCode, code)
	wantText(t, body, parts...)
}

func serveFrom(t *testing.T, dir, config string) *daemon {
	t.Helper()
	return start(t, command(t, grotto, "serve", "--cpu", "--dev-params", "--params-dir", dir,
		"--listen", "127.0.0.1:0", "--config", tempFile(t, "grotto.toml", withStatusPages+config)))
}

// winningKey returns the name and contents of winning-2k's .params file.
func winningKey(t *testing.T) (name, contents string) {
	t.Helper()
	report := decode[[]struct{ Params string }](t,
		succeed(t, command(t, grotto, "params", "check", "winning-2k", "--dev-params", "--params-dir", keyDir, "--json")))
	return filepath.Base(report[0].Params), readFile(t, report[0].Params)
}

func TestAReadyDaemonSaysWhatItStandsOn(t *testing.T) {
	d := serve(t, withStatusPages)
	d.wantPage(t, "/readyz", http.StatusOK, "ok")
	report := d.readiness(t)
	wantEqual(t, "porep-2k", report.about("porep-2k"), "ready:")
	wantText(t, report.about("porep-32g"), "not ready", ".params is missing", "params fetch porep-32g", "srs.param_cache")
	wantText(t, report.WhyOnCPU, "--cpu")
	wantEqual(t, "development keys", report.DevelopmentKeys, true)
	for _, series := range []string{"grotto_ready", "grotto_on_cpu", "grotto_development_keys", `grotto_circuit_ready{circuit="porep-2k"}`} {
		wantEqual(t, series, d.metric(t, series), 1)
	}
	wantLines(t, succeed(t, d.tool(t, "status")), "Readiness: ready", "  on the CPU: .+", "  development keys are allowed", "  porep-2k: ready")
	asJSON := decode[readinessReport](t, succeed(t, d.tool(t, "status", "--readiness", "--json")))
	wantEqual(t, "ready in JSON", asJSON.Ready, true)
}

func TestAnEmptyFolderIsHealthyButNotReady(t *testing.T) {
	d := serveFrom(t, t.TempDir(), "")
	d.wantPage(t, "/healthz", http.StatusOK)
	d.wantPage(t, "/readyz", http.StatusServiceUnavailable, "no circuit can be served")
	wantEqual(t, "grotto_ready", d.metric(t, "grotto_ready"), 0)
	wantLines(t, succeed(t, d.tool(t, "status")), "Readiness: not ready", "  no circuit can be served", "    .* is missing", "    to fix it: .+")
}

func TestAKeyThatArrivesLaterIsNoticedAndPreloaded(t *testing.T) {
	name, sound := winningKey(t)
	dir := t.TempDir()
	d := serveFrom(t, dir, `srs.preload = ["winning-2k"]`)
	d.wantPage(t, "/readyz", http.StatusServiceUnavailable, "winning-2k is not ready")

	check(t, os.WriteFile(filepath.Join(dir, name), []byte(sound[:len(sound)/2]), 0o600))
	d.awaitCircuit(t, "winning-2k", "truncated")
	wantText(t, d.readiness(t).about("winning-2k"), "let any download end")
	wantEqual(t, "its metric", d.metric(t, `grotto_circuit_ready{circuit="winning-2k"}`), 0)

	check(t, os.WriteFile(filepath.Join(dir, name), []byte(sound), 0o600))
	d.awaitCircuit(t, "winning-2k", "=ready")
	d.wantPage(t, "/readyz", http.StatusOK)
	wantEqual(t, "keys", d.loadedKeys(t), "winning-2k")
	d.awaitLog(t, `(?s)cannot serve winning-2k: [^\n]*truncated.*can serve winning-2k`)
}

func TestDamageThatOnlyALoadFindsMakesACircuitNotReady(t *testing.T) {
	name, sound := winningKey(t)
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(sound[:len(sound)-1]+string([]byte{sound[len(sound)-1] ^ 1})), 0o600))
	d := serveFrom(t, filepath.Dir(path), "")
	wantFailure(t, d.prove(t, sample(t, "winning-2k", "")), "bad parameter file: ")
	d.awaitCircuit(t, "winning-2k", "section b_g2, point ")
	d.wantPage(t, "/readyz", http.StatusServiceUnavailable)

	check(t, os.WriteFile(path, []byte(sound), 0o600))
	d.awaitCircuit(t, "winning-2k", "=ready")
}

func TestACircuitThatTheBudgetCannotHoldIsNotReady(t *testing.T) {
	d := serve(t, withStatusPages+`memory.total_budget = "1GiB"`)
	wantLines(t, d.log(t), `.* warning cannot serve porep-2k: the porep-2k key needs .*memory.total_budget.*`)
	wantText(t, d.readiness(t).about("porep-2k"), "not ready", "memory.total_budget")
	wantFailure(t, d.prove(t, sample(t, "porep-2k", "")), "not supported: ")
	wantEqual(t, "winning-2k", d.readiness(t).about("winning-2k"), "ready:")
	d.wantPage(t, "/readyz", http.StatusOK)
}

func TestARequestThatCanNeverFitIsNotSupported(t *testing.T) {
	d := serve(t, withStatusPages+`memory.total_budget = 16`)
	for _, circuit := range []string{"porep-2k", "winning-2k"} {
		_, err := d.Prove(patient(t), &pb.ProveRequest{Submit: sample(t, circuit, "")})
		wantCode(t, err, codes.Unimplemented, "not supported: ", "memory budget")
	}
	d.wantPage(t, "/readyz", http.StatusServiceUnavailable, "no circuit can be served")
}

func TestTheCPUStandingInUnaskedIsNotReady(t *testing.T) {
	d := start(t, withEnv(command(t, grotto, "serve", "--dev-params", "--params-dir", keyDir, "--listen", "127.0.0.1:0",
		"--config", tempFile(t, "grotto.toml", withStatusPages)), "CUDA_VISIBLE_DEVICES="))
	d.wantPage(t, "/healthz", http.StatusOK)
	d.wantPage(t, "/readyz", http.StatusServiceUnavailable, "the CPU stands in for a GPU")
}

func TestADaemonWhoseSocketIsRemovedIsNotHealthy(t *testing.T) {
	d := start(t, serveCommand(t, tempSocket(t), withStatusPages))
	check(t, os.Remove(strings.TrimPrefix(d.address, "unix://")))
	d.awaitLog(t, "takes no callers")
	d.wantPage(t, "/healthz", http.StatusServiceUnavailable, "has been removed")
	d.wantPage(t, "/readyz", http.StatusServiceUnavailable, "has been removed")
}

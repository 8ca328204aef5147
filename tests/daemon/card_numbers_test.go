// That a card has one number everywhere, even if gpus.devices leaves others out.

package daemon

import (
	"path/filepath"
	"regexp"
	"testing"

	pb "grotto/tests/daemon/cuzkpb"
)

// serveOnThirdCard has GPU 2 as its only card, and a job that is held up there.
func serveOnThirdCard(t *testing.T) *heldDaemon {
	d := servePretending(t, 3, "gpus.devices = [2]\n"+withStatusPages, "hold quotient 7")
	d.submit(t, pretendPoRep(7, 1))
	eventually(t, "its quotient is under way", func() bool {
		return regexp.MustCompile(`running for .*, partition 0, device 2\n`).MatchString(succeed(t, d.tool(t, "timeline")))
	})
	return d
}

func TestACardHasOneNumberInEveryReport(t *testing.T) {
	d := serveOnThirdCard(t)
	trace := filepath.Join(t.TempDir(), "trace.json")
	wantText(t, succeed(t, d.tool(t, "timeline", "--trace", trace)), "[2] pretend")
	wantText(t, readFile(t, trace), "device 2: pretend")
	wantText(t, succeed(t, d.tool(t, "timeline", "--json")), `"number":2`, `"device":2`)
	wantText(t, succeed(t, d.tool(t, "status")), "[2] pretend")

	d.order(t, "release quotient 7")
	wantStatus(t, d.await(t, "seal-7"), pb.AwaitProofResponse_COMPLETED)
	d.order(t, "corrupt quotient 8")
	wantStatus(t, d.prove(t, pretendPoRep(8, 1)), pb.AwaitProofResponse_FAILED)
	_, dashboard := d.get(t, "/dashboard.json")
	wantText(t, dashboard, "retried after device 2")

	wantText(t, succeed(t, d.tool(t, "pause", "--gpu", "2")), "Paused GPU 2.")
	wantEqual(t, "paused", d.metric(t, `grotto_device_paused{device="2"}`), 1)
	wantEqual(t, "it has retries", d.metric(t, `grotto_retries_total{device="2"}`) > 0, true)
	_, metrics := d.get(t, "/metrics")
	wantEqual(t, "another number in the metrics", regexp.MustCompile(`.*device="[^2].*`).FindString(metrics), "")
}

func TestACardHasThatNumberInTheJSONLog(t *testing.T) {
	d := servePretending(t, 3, "gpus.devices = [2]\nlogging.format = \"json\"", "corrupt quotient 8")
	wantStatus(t, d.prove(t, pretendPoRep(8, 1)), pb.AwaitProofResponse_FAILED)
	for _, event := range []string{"device", "stage", "retried"} {
		d.awaitLog(t, `"device":2,.*"event":"`+event+`"`)
	}
}

func TestACardHasThatNumberOnThePages(t *testing.T) {
	needBrowser(t)
	d := serveOnThirdCard(t)
	b := d.openDashboard(t)
	b.await(t, `document.querySelector("#keys").innerText.includes("device 2")`)
	wantText(t, b.text(t, "#memory"), "Device 2")
	for _, page := range []*browser{b, openPage(t, timelinePage(t, d.address))} {
		wantText(t, page.text(t, ".head"), "2 · pretend")
		wantEqual(t, "its lane has bars", page.count(t, ".device .bar") > 0, true)
	}
}

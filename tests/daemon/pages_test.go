// The dashboard and `grotto timeline --html`, in a real browser.

package daemon

import (
	"fmt"
	"math"
	"net"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/types/known/emptypb"

	pb "grotto/tests/daemon/cuzkpb"
)

// wantSelfContained checks that the page ran cleanly, and asked for nothing outside `home`.
func (b *browser) wantSelfContained(t *testing.T, home string) {
	t.Helper()
	wantEqual(t, "an id ran as a script", evaluate[bool](t, b, `"FORGED" in window`), false)
	wantEqual(t, "images", b.count(t, "img"), 0)
	wantEqual(t, "complaints", strings.Join(b.complaints, "\n"), "")
	wantEqual(t, "requests were seen", len(b.requested) > 0, true)
	for _, url := range b.requested {
		wantEqual(t, url+" is the page's own", strings.HasPrefix(url, home) || url == "data:,", true)
	}
}

func timelinePage(t *testing.T, address string) (url string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "timeline.html")
	succeed(t, command(t, grotto, "timeline", "--addr", address, "--html", path))
	return "file://" + path
}

func TestPagesOfALiveDaemon(t *testing.T) {
	needBrowser(t)
	d := serve(t, withStatusPages)
	home := "http://" + d.httpAddress(t) + "/"
	b := openPage(t, home)
	b.await(t, `document.querySelector("#state").innerText == "Serving"`)
	wantText(t, b.text(t, "#waterfall"), "No work", "0% busy")
	wantText(t, openPage(t, timelinePage(t, d.address)).text(t, "body"), "0 jobs", "No work")

	// The page must show this without being loaded again.
	d.sendAwkwardIDs(t)
	b.await(t, fmt.Sprintf(`document.querySelectorAll("#failures .id").length == %d`, len(awkwardIDs)))
	wantLines(t, b.text(t, "#kinds"), `PoRep(\s+0){7}\s*`, `WindowPoSt\s+0\s+0\s+1(\s+0){4}\s+[\d.]+ m?s`, `WinningPoSt\s+0\s+0\s+0\s+6(\s+0){3}\s*`)
	wantLines(t, b.text(t, "#keys"), `wpost-2k\s+device 0\s+\d+ MiB\s+idle .+`)
	wantLines(t, b.text(t, "#memory"), `Host, in use`, `\d+ MiB of [\d.]+ GiB`)
	wantEqual(t, "there is a rate", b.text(t, "#rate") != "0.0", true)
	wantText(t, b.text(t, "#failures"), "failed", awkwardIDs[3], `\u{202e}FORGED`)

	url := timelinePage(t, d.address)
	for source, page := range map[string]*browser{home: b, url: openPage(t, url)} {
		wantEqual(t, "jobs", page.count(t, ".job"), 1+len(awkwardIDs))
		wantText(t, page.text(t, ".jobs"), awkwardIDs[2], awkwardIDs[3], awkwardIDs[4], `a\u{a}FORGED`)
		for _, stage := range []string{"queue", "decode", "witness", "load-key", "verify"} {
			wantEqual(t, stage+" bars", page.count(t, `.job:first-child [data-stage="`+stage+`"]`), 1)
		}
		wantEqual(t, "bars of the device's work", page.count(t, `.job:first-child :is([data-stage="msm-h"], [data-stage="device"])`), 1)
		page.wantSelfContained(t, source)
	}

	t.Run("stands still while zoomed", func(t *testing.T) {
		b.drag(t, ".device .track", 0.001, 0.999)
		d.prove(t, &request{ProofKind: pb.ProofKind_WINNING_POST, RequestId: "later"})
		b.await(t, `document.querySelector("#failures").innerText.includes("later")`)
		wantEqual(t, "it is in the waterfall", strings.Contains(b.text(t, ".jobs"), "later"), false)
		b.click(t, ".reset")
		wantText(t, b.text(t, ".jobs"), "later")
	})

	t.Run("says when the daemon has gone", func(t *testing.T) {
		check(t, d.cmd.Process.Signal(syscall.SIGTERM))
		b.await(t, `document.querySelector("#state").innerText.startsWith("No answer")`)
	})
}

// These three add a field to an encoded protobuf message.

func withText(b []byte, field protowire.Number, value string) []byte {
	return protowire.AppendString(protowire.AppendTag(b, field, protowire.BytesType), value)
}

func withWhole(b []byte, field protowire.Number, value int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(b, field, protowire.VarintType), uint64(value))
}

func withSeconds(b []byte, field protowire.Number, value float64) []byte {
	return protowire.AppendFixed64(protowire.AppendTag(b, field, protowire.Fixed64Type), math.Float64bits(value))
}

// madeUpTimeline is an encoded grotto.v1.Timeline of PoReps. Ten partitions a job take turns on
// the devices, one a second, and each works for 0.75 s. It runs from 0 s to partitions/devices + 2.
func madeUpTimeline(jobs, devices int) (timeline []byte) {
	for range devices {
		timeline = withText(timeline, 2, "Made-up GPU")
	}
	for i := range 10 * jobs {
		for stage, times := range map[string][2]float64{
			"witness": {0, 0.5}, "upload": {0.5, 1}, "device": {1, 1.75}, "quotient": {1, 1.25}, "msm-h": {1.25, 1.75}, "verify": {1.75, 3},
		} {
			span := withText(withText(withText(nil, 2, fmt.Sprint("porep-1000-", i/10)), 3, stage), 9, "porep-c2")
			span = withWhole(withWhole(span, 1, 1+i/10), 6, i%10)
			span = withSeconds(withSeconds(span, 4, float64(i/devices)+times[0]), 5, float64(i/devices)+times[1])
			if stage != "witness" && stage != "verify" {
				span = withWhole(span, 7, i%devices)
			}
			if stage == "quotient" || stage == "msm-h" {
				span = withWhole(span, 8, 1)
			}
			timeline = withText(timeline, 3, string(span))
		}
	}
	return timeline
}

// serveTimeline stands in for a daemon with more GPUs than a test can have.
func serveTimeline(t *testing.T, timeline []byte) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		reply := &emptypb.Empty{}
		reply.ProtoReflect().SetUnknown(timeline)
		return stream.SendMsg(reply)
	}))
	go server.Serve(listener)
	t.Cleanup(server.Stop)
	return listener.Addr().String()
}

func TestWaterfallOfHundredsOfPartitions(t *testing.T) {
	needBrowser(t)
	url := timelinePage(t, serveTimeline(t, madeUpTimeline(40, 4))) // It lasts 102 s.
	b := openPage(t, url)
	wantEqual(t, "summary", b.text(t, "#summary"), "40 jobs over 1 min 42 s")
	wantEqual(t, "partitions", b.count(t, ".job .row"), 400)
	wantEqual(t, "a row can be seen", b.box(t, ".job .bar").Height >= 2, true)
	wantEqual(t, "devices 75 s busy", strings.Count(b.text(t, ".head"), "74% busy"), 4)

	// Partition 5 of the second job is the 16th, so the fourth on device 3.
	const row = `.job:nth-child(2) .row:nth-child(6) `
	const whole, bar = row + `[data-stage="device"]`, row + `[data-stage="msm-h"]`
	wantPlace := func(bar string, from, start, length float64) {
		t.Helper()
		got, track := b.box(t, bar), b.box(t, ".axis .track")
		x, width := track.X+(from-start)/length*track.Width, (4.75-from)/length*track.Width
		if math.Abs(got.X-x) > 2 || math.Abs(got.Width-width) > 2 {
			t.Errorf("got the box %+v, want it at %.1f and %.1f wide", got, x, width)
		}
	}
	wantPlace(whole, 4, 0, 102)
	wantEqual(t, "stages too thin to tell apart", b.count(t, bar), 0)

	b.drag(t, ".device .track", 3.1/102, 7.9/102)
	wantPlace(bar, 4.25, 3.1, 4.8)
	wantEqual(t, "their sum, once they can be", b.count(t, whole), 0)
	wantEqual(t, "jobs when zoomed", b.count(t, ".job"), 4)
	wantLines(t, b.text(t, ".axis"), "4 s", "7 s")
	wantEqual(t, "the device named on its row", b.text(t, row+".on"), "3")
	b.mouse(t, "Moved", b.box(t, bar), 0.5)
	wantLines(t, b.text(t, ".tooltip"), "msm-h: 500 ms", "PoRep job 2, partition 5, device 3", "porep-1000-1")

	colours := func() int {
		return evaluate[int](t, b, `new Set([...document.querySelectorAll(".device .bar")].map((bar) => getComputedStyle(bar).backgroundColor)).size`)
	}
	wantEqual(t, "colours by stage", colours(), 2)
	evaluate[bool](t, b, `(choice => (choice.value = "device", choice.dispatchEvent(new Event("change"))))(document.querySelector("select"))`)
	wantEqual(t, "colours by device", colours(), 4)

	b.click(t, ".reset")
	wantPlace(whole, 4, 0, 102)
	b.wantSelfContained(t, url)
}

// That the pages tell the truth, and can be read on any screen and while they refresh.

package daemon

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	pb "grotto/tests/daemon/cuzkpb"
)

func (d *daemon) openDashboard(t *testing.T) *browser {
	t.Helper()
	b := openPage(t, "http://"+d.httpAddress(t)+"/")
	b.await(t, `document.querySelector("#summary").innerText`)
	return b
}

// awaitRefresh returns once the page has drawn a report that was asked for after this call.
func (b *browser) awaitRefresh(t *testing.T) {
	t.Helper()
	const reports = `performance.getEntriesByType("resource").filter(({name}) => name.includes("dashboard.json")).length`
	b.await(t, fmt.Sprint(reports, " >= ", evaluate[int](t, b, reports)+2))
	b.awaitFrame(t)
}

func (b *browser) health(t *testing.T) string {
	return evaluate[string](t, b, "document.body.dataset.health")
}

func numberIn(t *testing.T, text, pattern string) float64 {
	t.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		t.Fatalf("no %q in %q", pattern, text)
	}
	number, err := strconv.ParseFloat(match[1], 64)
	check(t, err)
	return number
}

func wantNear(t *testing.T, what string, got, want, margin float64) {
	t.Helper()
	if math.Abs(got-want) > margin {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestDashboardOfADaemonThatCanProveNothing(t *testing.T) {
	needBrowser(t)
	keys := t.TempDir()
	b := serveFrom(t, keys, `srs.preload = ["wpost-32g"]`).openDashboard(t)
	wantEqual(t, "health", b.health(t), "warning")
	wantText(t, b.text(t, "header"), "Not ready", "no circuit can be served", "On the CPU", "Development keys")
	wantText(t, b.text(t, "main"), "wpost-32g: not ready", ".params is missing", "To fix it", keys)
}

func TestDashboardAgreesWithWhatCallersAreTold(t *testing.T) {
	needBrowser(t)
	d := serve(t, withStatusPages)
	time.Sleep(5 * time.Second) // Idle time, which must not lower the rate.
	results := d.proveTogether(t, 6)
	b := d.openDashboard(t)

	var totals []float64
	for _, got := range results {
		totals = append(totals, float64(got.TotalMs)/1000)
	}
	slices.Sort(totals)
	wantNear(t, "the rate while busy", numberIn(t, b.text(t, "#rate"), `([\d.]+)`), 6*60/totals[5], 0.1*6*60/totals[5])
	wantText(t, b.text(t, ".cards"), "while busy", "a minute over the last")
	median := evaluate[string](t, b, fmt.Sprintf("formatDuration(%f)", totals[2]+0.0005))
	wantLines(t, b.text(t, "#kinds"), `WindowPoSt.*\s`+regexp.QuoteMeta(median))

	last := slices.MaxFunc(results, func(a, b *result) int { return int(a.QueueWaitMs) - int(b.QueueWaitMs) })
	b.mouse(t, "Moved", b.box(t, `.job:has([title="`+last.JobId+`"]) [data-stage="queue"]`), 0.9)
	wantText(t, b.text(t, ".tooltip"), "queue: "+evaluate[string](t, b, fmt.Sprintf("formatDuration(%f)", float64(last.QueueWaitMs)/1000+0.0005)))

	wantEqual(t, "gaps between a job's bars", evaluate[int](t, b, `[...document.querySelectorAll(".job .row")].flatMap((row) => {
		const boxes = [...row.querySelectorAll(".bar")].map((bar) => bar.getBoundingClientRect());
		const end = Math.max(...boxes.map(({ right }) => right));
		return boxes.filter(({ right }) => right < end - 1 && !boxes.some((next) => next.left <= right + 1 && next.right > right));
	}).length`), 0)
}

func TestPagesShowTheJobsThatWereNotProved(t *testing.T) {
	needBrowser(t)
	d := serve(t, withStatusPages+withShortQueue)
	d.loseJobs(t)
	b := d.openDashboard(t)
	wantLines(t, b.text(t, "#kinds"), `PoRep\s+0\s+0\s+0(\s+1){4}\s*`)
	wantText(t, b.text(t, "#failures"), "failed", "invalid input: ", "cancelled", "timed out", "refused", "try again: the queue is full")
	saved := openPage(t, timelinePage(t, d.address))
	for _, page := range []*browser{b, saved} {
		wantEqual(t, "marks", page.count(t, `.job [data-stage="no-proof"]`), 3)
		wantText(t, page.text(t, ".jobs"), "failed: invalid input: ", "cancelled: its caller", "timed out: its caller's deadline")
	}

	host, err := os.Hostname()
	check(t, err)
	wantLines(t, saved.text(t, "header"), regexp.QuoteMeta(host)+`, .*20\d\d.*\d\d:\d\d:\d\d.* to .*`)
}

func TestTheSavedPageMarksAJobThatFailedAtItsLastMoment(t *testing.T) {
	needBrowser(t)
	const start, end = 0.2, 0.9 // In floating point, start + (end - start) is less than end.
	span := withSeconds(withSeconds(withText(withWhole(nil, 1, 1), 3, "queue"), 4, start), 5, end)
	ending := withText(withSeconds(withWhole(nil, 1, 1), 2, end), 3, "failed")
	timeline := withText(withText(nil, 3, string(withText(span, 9, "porep-c2"))), 5, string(ending))
	page := openPage(t, timelinePage(t, serveTimeline(t, timeline)))
	wantEqual(t, "marks", page.count(t, `.job [data-stage="no-proof"]`), 1)
}

func TestPagesOnAPhone(t *testing.T) {
	needBrowser(t)
	d := serve(t, withStatusPages)
	d.prove(t, &request{ProofKind: pb.ProofKind_WINNING_POST, RequestId: "winning-f01234567-epoch-4567890-" + strings.Repeat("x", 40)})
	b := d.openDashboard(t)
	b.asPhone(t)
	for _, selector := range []string{".job .id", ".device .name", "#failures .id", "#failures td:last-child", ".cards th:last-child"} {
		wantEqual(t, selector+" can be seen whole", evaluate[bool](t, b, `((part, box = part.getBoundingClientRect()) =>
			box.width > 0 && box.right <= 390 && part.scrollWidth <= part.offsetWidth + 1)(document.querySelector("`+selector+`"))`), true)
	}
	wantEqual(t, "the page's width", evaluate[int](t, b, "document.documentElement.scrollWidth"), 390)
}

func TestWaterfallByTouchAndByKeyboard(t *testing.T) {
	needBrowser(t)
	url := timelinePage(t, serveTimeline(t, madeUpTimeline(2, 1)))
	const bar = `.job:first-child .row:nth-child(3) [data-stage="verify"]`

	t.Run("touch", func(t *testing.T) {
		b := openPage(t, url)
		b.asPhone(t)
		whole := b.box(t, bar).Width
		b.touch(t, bar, 0.5)
		wantLines(t, b.text(t, ".tooltip"), "verify: 1.3 s", "PoRep job 1, partition 2")
		b.touch(t, ".device .track", 0.01, 0.2, 0.4, 0.51)
		wantNear(t, "a bar's width", b.box(t, bar).Width, 2*whole, 2)
	})

	t.Run("keyboard", func(t *testing.T) {
		b := openPage(t, url)
		whole := b.box(t, bar).Width
		b.press(t, "Tab", "Tab", "Tab", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight")
		wantLines(t, b.text(t, ".tooltip"), "upload: 500 ms", "PoRep job 1, partition 2, device 0")
		b.press(t, "+")
		wantNear(t, "a bar's width", b.box(t, bar).Width, 2*whole, 2)
		wantText(t, b.text(t, ".tooltip"), "upload: 500 ms")
		b.press(t, "Escape")
		wantNear(t, "its width again", b.box(t, bar).Width, whole, 2)
	})
}

func TestDashboardStandsStillUnderItsReader(t *testing.T) {
	needBrowser(t)
	d := serve(t, withStatusPages)
	failAs := func(id string) { d.prove(t, &request{ProofKind: pb.ProofKind_WINNING_POST, RequestId: id}) }
	d.prove(t, sample(t, "wpost-2k", "first"))
	failAs("second")
	b := d.openDashboard(t)

	const bar = `.job [data-stage="msm-h"]`
	before := b.box(t, bar)
	b.mouse(t, "Moved", before, 0.5)
	evaluate[bool](t, b, `getSelection().selectAllChildren(document.querySelector("#failures .id")), true`)
	failAs("third")
	b.awaitRefresh(t)
	wantEqual(t, "the bar under the mouse", b.box(t, bar), before)
	wantText(t, b.text(t, "#waterfall"), "Paused", "msm-h: ")
	wantEqual(t, "the selection", evaluate[string](t, b, "getSelection().toString()"), "second")

	b.mouse(t, "Moved", b.box(t, "h1"), 0.5)
	evaluate[bool](t, b, "getSelection().empty(), true")
	b.await(t, `[".jobs", "#failures"].every((part) => document.querySelector(part).innerText.includes("third"))`)
}

func TestDashboardNoticesAFrozenDaemonAndANewOne(t *testing.T) {
	needBrowser(t)
	d := serve(t, withStatusPages)
	d.prove(t, sample(t, "winning-2k", "of the old daemon"))
	b := d.openDashboard(t)
	b.drag(t, ".device .track", 0.001, 0.999)

	check(t, d.cmd.Process.Signal(syscall.SIGSTOP))
	b.await(t, `document.body.dataset.health == "bad"`)
	wantText(t, b.text(t, "#state"), "it is taking too long") // It did not wait for the request to fail.

	d.kill(t)
	serve(t, fmt.Sprintf("daemon.status_listen = %q", d.httpAddress(t)))
	b.await(t, `document.body.dataset.health == "good"`)
	wantText(t, b.text(t, ".jobs"), "No work")
}

func TestTheRateWhileBusyCountsOnlyItsOwnPeriod(t *testing.T) {
	needBrowser(t)
	b := servePretending(t, 1, withStatusPages).openDashboard(t)
	// The period is from 600 s to 660 s. Each proof is its end and its latency.
	steady := func(first, step, latency float64) (proofs [][2]float64) {
		for end := first; end <= 660; end += step {
			proofs = append(proofs, [2]float64{end, latency})
		}
		return proofs
	}
	for name, period := range map[string]struct {
		proofs [][2]float64
		want   string
	}{
		"behind a deep queue":               {steady(601, 2.5, 100), "24.0"},
		"with few proofs in the period":     {steady(601, 25, 100), "2.4"},
		"idle between proofs":               {steady(610, 20, 5), "12.0"},
		"after a queue that had just ended": {[][2]float64{{600.1, 90}, {600.2, 90}, {640, 4}}, "15.0"},
		"with all the work before it":       {[][2]float64{{600.1, 90}}, "–"},
	} {
		var proofs []string
		for _, proof := range period.proofs {
			proofs = append(proofs, fmt.Sprintf(`[%v, "porep-c2", %v]`, proof[0], proof[1]))
		}
		script := `showThroughput({start: 600, now: 660, proofs: [` + strings.Join(proofs, ",") + `]}), part("rate").innerText`
		wantEqual(t, name, evaluate[string](t, b, script), period.want)
	}
}

func TestTheDashboardsWindowMayBeAnyParameter(t *testing.T) {
	d := servePretending(t, 1, withStatusPages)
	wantStatus(t, d.prove(t, pretendPoRep(1, 1)), pb.AwaitProofResponse_COMPLETED)
	for query, proofs := range map[string]int{
		"window=0s": 0, "_=1&window=0s": 0, "window=0s&_=1": 0, "fresh&window=%30s&window=1h": 0,
		"": 1, "_=1": 1, "mywindow=0s": 1, "a=window=0s": 1,
	} {
		_, body := d.get(t, "/dashboard.json?"+query)
		wantEqual(t, "proofs for "+query, len(decode[dashboardReport](t, body).Proofs), proofs)
	}
}

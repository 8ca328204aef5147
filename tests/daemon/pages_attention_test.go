// That the pages follow what their reader is looking at, and say when they stand still for it.

package daemon

import (
	"fmt"
	"testing"
	"time"
)

func TestAPanelThatStandsStillSaysSo(t *testing.T) {
	needBrowser(t)
	d := servePretending(t, 1, withStatusPages)
	loseJob := func(sector int) {
		d.order(t, fmt.Sprint("hold decode ", sector))
		d.cancel(t, d.submit(t, pretendPoRep(sector, 1)).JobId)
		d.order(t, fmt.Sprint("release decode ", sector))
	}
	loseJob(1)
	b := d.openDashboard(t)
	const errors, notices = "section:has(#failures)", ".held:not(:empty)"

	t.Run("for a selection", func(t *testing.T) {
		evaluate[bool](t, b, `getSelection().selectAllChildren(document.body), true`)
		before := b.text(t, "#kinds")
		loseJob(2)
		b.awaitRefresh(t)
		wantEqual(t, "the table", b.text(t, "#kinds"), before)
		wantEqual(t, "notices", b.count(t, notices), b.count(t, "header, section"))
		wantEqual(t, "the notice", b.text(t, errors+" .held"), "Paused display: text is selected")
		evaluate[bool](t, b, "getSelection().empty(), true")
		b.await(t, `document.querySelector("#failures").innerText.includes("seal-2")`)
		wantEqual(t, "notices afterwards", b.count(t, notices), 0)
	})

	for i, area := range []string{"#failures", "#waterfall .scroller"} {
		sector := 3 + i
		t.Run("for a mouse on "+area+", until it has been left there", func(t *testing.T) {
			shows := fmt.Sprintf(`document.querySelector(%q).innerText.includes("seal-%d")`, area, sector)
			b.setClock(t, 0)
			evaluate[bool](t, b, fmt.Sprintf("document.querySelector(%q).scrollIntoView(), true", area))
			b.mouse(t, "Moved", b.box(t, area), 0.5)
			loseJob(sector)
			b.awaitRefresh(t)
			wantEqual(t, "it has moved", evaluate[bool](t, b, shows), false)
			wantEqual(t, "the notice", b.text(t, notices), "Paused display: the mouse is on it")
			b.setClock(t, time.Minute)
			b.await(t, shows)
			wantEqual(t, "notices afterwards", b.count(t, notices), 0)
		})
	}
}

// setClock stops the clock by which the page times a resting mouse.
func (b *browser) setClock(t *testing.T, now time.Duration) {
	evaluate[bool](t, b, fmt.Sprintf("performance.now = () => %d, true", now.Milliseconds()))
}

func TestZoomAndArrowsStartFromWhatIsBeingRead(t *testing.T) {
	needBrowser(t)
	b := openPage(t, timelinePage(t, serveTimeline(t, madeUpTimeline(40, 4)))) // It lasts 102 s.
	const late = `.job:has([title="porep-1000-36"]) `
	const bar = late + `.row:nth-child(5) [data-stage="verify"]`
	startAt := func(selector string) {
		b.click(t, ".scroller .axis .label")
		b.press(t, "Escape")
		evaluate[bool](t, b, "document.querySelector(`"+selector+"`).scrollIntoView({block: 'center'}), true")
	}

	t.Run("the button keeps to the bar that was clicked", func(t *testing.T) {
		startAt(bar)
		b.click(t, bar)
		width := b.box(t, bar).Width
		for range 4 {
			b.mouse(t, "Moved", b.box(t, ".axis .track"), 0.1)
			b.click(t, ".zoom-in")
			wantEqual(t, "it is in sight", b.isInSight(t, bar), true)
		}
		wantNear(t, "its width", b.box(t, bar).Width, 16*width, 2)
		b.press(t, "ArrowRight")
		wantLines(t, b.text(t, ".tooltip"), "verify: 1.3 s", "PoRep job 37, partition 4")
	})

	t.Run("and to one that the mouse only rested on", func(t *testing.T) {
		const other = late + `.row:nth-child(1) [data-stage="witness"]`
		startAt(other)
		b.mouse(t, "Moved", b.box(t, other), 0.5)
		b.send(t, "Runtime.evaluate", devtoolsArgs{"expression": "new Promise((done) => setTimeout(done, DWELL_MS))", "awaitPromise": true})
		b.mouse(t, "Moved", b.box(t, ".axis .track"), 0.1)
		for range 6 {
			b.click(t, ".zoom-in")
		}
		wantEqual(t, "it is in sight", b.isInSight(t, other), true)
	})

	t.Run("the arrows start under the mouse, and keep to its time", func(t *testing.T) {
		startAt(bar)
		b.mouse(t, "Moved", b.box(t, late+`.row:nth-child(4) [data-stage="verify"]`), 0.4)
		b.press(t, "ArrowDown")
		wantLines(t, b.text(t, ".tooltip"), "verify: 1.3 s", "PoRep job 37, partition 3")
		b.press(t, "ArrowDown") // This partition is a second behind.
		wantLines(t, b.text(t, ".tooltip"), "device: 750 ms", "PoRep job 37, partition 4, device 0")
		b.press(t, "+", "+", "+") // That splits the bar.
		wantLines(t, b.text(t, ".tooltip"), "(quotient|msm-h): .*", "PoRep job 37, partition 4, device 0")
	})

	t.Run("with no bar to go by, both keep to the jobs in view", func(t *testing.T) {
		const middle = `.job:has([title="porep-1000-12"]) .id`
		startAt(middle)
		b.mouse(t, "Moved", b.box(t, ".axis .track"), 0.1)
		b.press(t, "ArrowDown")
		wantEqual(t, "the jobs have stayed", b.isInSight(t, middle), true)
		wantEqual(t, "a bar is chosen", b.count(t, ".chosen"), 1)

		const early = `.job:has([title="porep-1000-22"]) .id`
		startAt(early)
		for range 3 {
			b.click(t, ".zoom-in")
		}
		wantEqual(t, "the job is still there", b.isInSight(t, early), true)
	})
}

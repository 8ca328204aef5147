// The pages of a site: four cards, one of them out of service, two Lotus miners and a deep queue.

package daemon

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"

	pb "grotto/tests/daemon/cuzkpb"
)

const firstStuckSector = 21

// serveStuckSite has proved twenty sectors, and has sixty more that are stuck on the cards or wait for them.
func serveStuckSite(t *testing.T, keys string) *heldDaemon {
	t.Helper()
	north, south := twoTables(t)
	south.stop()
	config := fmt.Sprintf("srs.param_cache = %q\n", keys) + siteConfig(t.TempDir(), north, south)
	d := servePretending(t, 4, config, "corrupt test of 2")
	for sector := 1; sector < firstStuckSector; sector++ {
		wantStatus(t, d.prove(t, pretendPoRep(sector, 2)), pb.AwaitProofResponse_COMPLETED)
	}
	d.order(t, "hold quotient")
	for sector := range 60 {
		d.submit(t, pretendPoRep(firstStuckSector+sector, 2))
	}
	d.awaitStage(t, firstStuckSector, "running")
	_, err := d.SubmitProof(patient(t), &request{RequestId: "of no kind"})
	wantCode(t, err, codes.InvalidArgument)
	return d
}

// isInSight says whether the element is what shows at its own middle, once the page is scrolled to the waterfall.
func (b *browser) isInSight(t *testing.T, selector string) bool {
	t.Helper()
	return evaluate[bool](t, b, `((part) => {
		document.querySelector("#waterfall").scrollIntoView();
		const { x, y, width, height } = part.getBoundingClientRect();
		return part.contains(document.elementFromPoint(x + width / 2, y + height / 2));
	})(document.querySelector(`+"`"+selector+"`))")
}

// faintTexts are those with a contrast under 4.5:1, as WCAG 2 defines it.
const faintTexts = `(() => {
	const channels = (colour) => colour.match(/[\d.]+/g).map(Number);
	const linear = (c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
	const luminance = ([r, g, b]) => 0.2126 * linear(r / 255) + 0.7152 * linear(g / 255) + 0.0722 * linear(b / 255);
	return [...document.querySelectorAll("body *:not(:disabled, option)")].flatMap((part) => {
		const hasText = [...part.childNodes].some((node) => node instanceof Text && node.data.trim());
		if (!hasText || !part.checkVisibility()) return [];
		const styles = [];
		for (let up = part; up; up = up.parentElement) styles.push(getComputedStyle(up));
		const behind = styles.map((style) => channels(style.backgroundColor)).find((colour) => colour[3] !== 0);
		const opacity = styles.reduce((product, style) => product * style.opacity, 1);
		const ink = channels(styles[0].color).map((c, i) => opacity * c + (1 - opacity) * behind[i]);
		const [dark, light] = [ink, behind].map(luminance).sort((a, b) => a - b);
		const contrast = (light + 0.05) / (dark + 0.05);
		return contrast >= 4.5 ? [] : [part.textContent + " at " + contrast.toFixed(2)];
	}).join("; ");
})()`

func (b *browser) wantLegible(t *testing.T) {
	t.Helper()
	for _, theme := range []string{"dark", "light"} {
		b.send(t, "Emulation.setEmulatedMedia", devtoolsArgs{"features": []any{devtoolsArgs{"name": "prefers-color-scheme", "value": theme}}})
		wantEqual(t, "faint texts in the "+theme+" theme", evaluate[string](t, b, faintTexts), "")
	}
}

func TestPagesOfASite(t *testing.T) {
	needBrowser(t)
	keys := t.TempDir()
	d := serveStuckSite(t, keys)
	b := d.openDashboard(t)
	b.await(t, `/north, f01000\s+sealing\s+registered/.test(document.querySelector("#lotus").innerText)`)
	b.await(t, `document.querySelector("#state").innerText.includes("out of service")`)
	saved := openPage(t, timelinePage(t, d.address))

	t.Run("names the build, the folder, the bad card and each miner", func(t *testing.T) {
		version := strings.Fields(succeed(t, command(t, grotto, "--version")))[1]
		for _, page := range []*browser{b, saved} {
			wantLines(t, page.text(t, "h1"), `Grotto `+regexp.QuoteMeta(version)+` \(\S+\)`)
			wantLines(t, page.text(t, ".head"), "2 · pretend", "out of service", "0% busy")
		}
		wantText(t, b.text(t, "#folder"), keys)
		wantText(t, b.text(t, "#state"), "Serving", "GPU 2 (pretend) is out of service", `Lotus sealing for "south" is not registered`)
		wantText(t, b.text(t, "#memory"), "Device 0", "Device 2, out of service", "Device 3")
		wantLines(t, b.text(t, "#lotus"), "north, f01000", `sealing\s+registered.*`, "south", `sealing\s+not registered\s+.+`)
	})

	t.Run("has the request of no kind", func(t *testing.T) {
		wantLines(t, b.text(t, "#kinds"), `No kind\s+1\s*`)
		wantText(t, b.text(t, "#failures"), "No kind", "of no kind", "invalid input: proof_kind is 0")
	})

	t.Run("keeps the running jobs in sight", func(t *testing.T) {
		wantText(t, saved.text(t, "#summary"), "80 jobs", "60 still under way")
		const running = `.job:has([title="seal-21"]) .origin`
		for _, page := range []*browser{b, saved} {
			wantLines(t, page.text(t, ".queue"), `\d\d jobs in the queue`, `for up to .+`)
			wantEqual(t, "whose it is", page.text(t, running), "f01000 sector 21")
			wantEqual(t, "it is in sight", page.isInSight(t, running), true)
			wantEqual(t, "a queued job has a line", page.count(t, `[title="seal-80"]`), 0)
			page.click(t, ".toolbar input")
			wantEqual(t, "jobs when the queue is listed", page.count(t, ".job"), 80)
			wantEqual(t, "it is still in sight", page.isInSight(t, running), true)
			page.click(t, ".toolbar input")
		}
		saved.mouse(t, "Moved", saved.box(t, `.device [data-stage="running"]`), 0.9)
		wantLines(t, saved.text(t, ".tooltip"), `running: .+ so far`, `f01000 sector \d+`)
	})

	t.Run("tells the kinds of waiting apart", func(t *testing.T) {
		for _, sort := range []string{".bar", ".swatch"} {
			wantEqual(t, "looks of "+sort, evaluate[int](t, b, `new Set(["queue", "wait", "upload"].map((stage) =>
				getComputedStyle(document.querySelector("`+sort+`[data-stage=" + stage + "]")).background)).size`), 3)
		}
	})

	t.Run("says what is paused", func(t *testing.T) {
		succeed(t, d.tool(t, "pause", "--gpu", "1"))
		succeed(t, d.tool(t, "pause"))
		b.await(t, `document.querySelector("#state").innerText.startsWith("Paused")`)
		wantText(t, b.text(t, "#state"), "GPU 1 is paused")
		b.await(t, `/1 · pretend\s+paused/.test(document.querySelector(".head").innerText)`)
	})

	t.Run("clips no table at any width", func(t *testing.T) {
		for width := 320; width <= 2000; width += 40 {
			b.send(t, "Emulation.setDeviceMetricsOverride", devtoolsArgs{"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": false})
			wantEqual(t, fmt.Sprint("what is clipped at ", width), evaluate[string](t, b, `(() => {
				const unproved = { failed: 123, cancelled: 123, timed_out: 123, refused: 1234 };
				const kinds = Object.keys(KIND_NAMES).map((kind) => ({ kind, queued: 123, running: 12, proved: 123456, unproved }));
				showKinds({ kinds, refused_without_kind: 1, proofs: [[0, "porep-c2", 754]] });
				return [document.documentElement, ...document.querySelectorAll("section:has(table), .scrolls")]
					.filter((part) => part.scrollWidth > part.clientWidth || (part.matches("section") && part.scrollHeight > part.clientHeight))
					.map((part) => part.innerText.slice(0, 20)).join("; ");
			})()`), "")
		}
	})

	t.Run("is legible", func(t *testing.T) {
		evaluate[bool](t, b, `getSelection().selectAllChildren(document.querySelector("#kinds")), true`)
		b.await(t, `document.querySelector(".cards").innerText.includes("Paused display")`)
		b.wantLegible(t)
		saved.wantLegible(t)
		b.wantSelfContained(t, "http://"+d.httpAddress(t)+"/")
		d.kill(t)
		b.await(t, `document.body.dataset.health == "bad"`)
		b.wantLegible(t)
	})
}

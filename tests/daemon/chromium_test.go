// Headless Chromium, driven over its DevTools pipe: JSON messages, each ended by a zero byte.

package daemon

import (
	"bufio"
	"encoding/json"
	"os"
	"testing"
)

type browser struct {
	commands *os.File
	replies  *bufio.Reader
	lastID   int
	session  string
	// Uncaught exceptions, and what the console would show, such as a blocked or missing file.
	complaints []string
	requested  []string
}

type devtoolsArgs = map[string]any

func openPage(t *testing.T, url string) *browser {
	t.Helper()
	commandsIn, commands, err := os.Pipe()
	check(t, err)
	replies, repliesOut, err := os.Pipe()
	check(t, err)
	profile, err := os.MkdirTemp("", "grotto") // Its helper processes may outlive t.TempDir's clean-up.
	check(t, err)

	cmd := command(t, os.Getenv("GROTTO_BROWSER"), "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile,
		"--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--no-sandbox")
	}
	cmd.ExtraFiles = []*os.File{commandsIn, repliesOut}
	check(t, cmd.Start())
	commandsIn.Close()
	repliesOut.Close()
	t.Cleanup(func() {
		commands.Close()
		cmd.Wait()
		replies.Close()
		os.RemoveAll(profile)
	})

	b := &browser{commands: commands, replies: bufio.NewReader(replies)}
	target := decode[struct{ TargetID string }](t, b.send(t, "Target.createTarget", devtoolsArgs{"url": "about:blank"}))
	attached := b.send(t, "Target.attachToTarget", devtoolsArgs{"targetId": target.TargetID, "flatten": true})
	b.session = decode[struct{ SessionID string }](t, attached).SessionID
	for _, domain := range []string{"Runtime", "Log", "Network"} {
		b.send(t, domain+".enable", devtoolsArgs{})
	}
	b.send(t, "Emulation.setDeviceMetricsOverride", devtoolsArgs{"width": 1280, "height": 800, "deviceScaleFactor": 1, "mobile": false})
	b.send(t, "Page.navigate", devtoolsArgs{"url": url})
	b.await(t, `location.href != "about:blank" && document.readyState == "complete"`)
	return b
}

func needBrowser(t *testing.T) {
	if os.Getenv("GROTTO_BROWSER") == "" {
		t.Skip("GROTTO_BROWSER names no Chromium; ./dev test --full sets it")
	}
}

// send returns the result of a command, and notes the events that come before it.
func (b *browser) send(t *testing.T, method string, args devtoolsArgs) string {
	t.Helper()
	b.lastID++
	text, err := json.Marshal(devtoolsArgs{"id": b.lastID, "sessionId": b.session, "method": method, "params": args})
	check(t, err)
	_, err = b.commands.Write(append(text, 0))
	check(t, err)
	for {
		line, err := b.replies.ReadString(0)
		check(t, err)
		message := decode[struct {
			ID            int
			Method        string
			Result, Error json.RawMessage
			Params        struct{ Request struct{ URL string } }
		}](t, line[:len(line)-1])
		switch {
		case message.Error != nil:
			t.Fatalf("%s: %s", method, message.Error)
		case message.ID == b.lastID:
			return string(message.Result)
		case message.Method == "Runtime.exceptionThrown", message.Method == "Log.entryAdded":
			b.complaints = append(b.complaints, line)
		case message.Method == "Network.requestWillBeSent":
			b.requested = append(b.requested, message.Params.Request.URL)
		}
	}
}

func evaluate[T any](t *testing.T, b *browser, script string) T {
	t.Helper()
	reply := decode[struct {
		Result           struct{ Value T }
		ExceptionDetails json.RawMessage
	}](t, b.send(t, "Runtime.evaluate", devtoolsArgs{"expression": script, "returnByValue": true}))
	if reply.ExceptionDetails != nil {
		t.Fatalf("%s: %s", script, reply.ExceptionDetails)
	}
	return reply.Result.Value
}

func (b *browser) await(t *testing.T, condition string) {
	t.Helper()
	eventually(t, condition, func() bool { return evaluate[bool](t, b, "Boolean("+condition+")") })
}

// text is what a reader sees in the first element that matches.
func (b *browser) text(t *testing.T, selector string) string {
	t.Helper()
	return evaluate[string](t, b, "document.querySelector(`"+selector+"`).innerText")
}

func (b *browser) count(t *testing.T, selector string) int {
	t.Helper()
	return evaluate[int](t, b, "document.querySelectorAll(`"+selector+"`).length")
}

type screenBox struct{ X, Y, Width, Height float64 }

func (b *browser) box(t *testing.T, selector string) screenBox {
	t.Helper()
	return evaluate[screenBox](t, b, "document.querySelector(`"+selector+"`).getBoundingClientRect().toJSON()")
}

// mouse acts at a share of the way across a box.
func (b *browser) mouse(t *testing.T, action string, box screenBox, share float64) {
	t.Helper()
	args := devtoolsArgs{"type": "mouse" + action, "x": box.X + share*box.Width, "y": box.Y + box.Height/2}
	if action != "Moved" {
		args["button"], args["clickCount"] = "left", 1
	}
	b.send(t, "Input.dispatchMouseEvent", args)
}

func (b *browser) drag(t *testing.T, selector string, from, to float64) {
	t.Helper()
	box := b.box(t, selector)
	b.mouse(t, "Pressed", box, from)
	b.mouse(t, "Released", box, to)
}

func (b *browser) click(t *testing.T, selector string) { b.drag(t, selector, 0.5, 0.5) }

// asPhone gives the page a narrow screen that is touched.
func (b *browser) asPhone(t *testing.T) {
	t.Helper()
	b.send(t, "Emulation.setDeviceMetricsOverride", devtoolsArgs{"width": 390, "height": 844, "deviceScaleFactor": 1, "mobile": true})
	b.send(t, "Emulation.setTouchEmulationEnabled", devtoolsArgs{"enabled": true})
	b.await(t, "screen.width == 390")
	b.awaitFrame(t)
}

func (b *browser) awaitFrame(t *testing.T) {
	t.Helper()
	script := "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
	b.send(t, "Runtime.evaluate", devtoolsArgs{"expression": script, "awaitPromise": true})
}

// touch puts a finger down at the first share of the way across an element, moves it through the
// others, and lifts it.
func (b *browser) touch(t *testing.T, selector string, shares ...float64) {
	t.Helper()
	box, action := b.box(t, selector), "touchStart"
	for _, share := range shares {
		point := devtoolsArgs{"x": box.X + share*box.Width, "y": box.Y + box.Height/2}
		b.send(t, "Input.dispatchTouchEvent", devtoolsArgs{"type": action, "touchPoints": []any{point}})
		action = "touchMove"
	}
	b.send(t, "Input.dispatchTouchEvent", devtoolsArgs{"type": "touchEnd", "touchPoints": []any{}})
	b.awaitFrame(t)
}

func (b *browser) press(t *testing.T, keys ...string) {
	t.Helper()
	for _, key := range keys {
		args := devtoolsArgs{"type": "keyDown", "key": key}
		if key == "Tab" {
			args["windowsVirtualKeyCode"] = 9
		}
		b.send(t, "Input.dispatchKeyEvent", args)
	}
}

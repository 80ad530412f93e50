package export

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/problem"
	"github.com/wormplan/wormplan/schedule"
)

// A browserTab shows report pages in headless Chromium.
type browserTab struct {
	testing.TB
	ctx context.Context
}

// openBrowser fails the test on any error in a page's console, which is also
// where an attempt to load anything from outside the page would show.
func openBrowser(t testing.TB) browserTab {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, stop := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.StartTimeout(2*time.Minute), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))...)
	ctx, closeTab := chromedp.NewContext(ctx)
	done := make(chan struct{})
	t.Cleanup(func() { closeTab(); stop(); <-done })
	err := chromedp.Do(ctx, chromedp.EmulateViewport(1280, 800))
	console := chromedp.Console(ctx)
	go func() {
		defer close(done)
		for message, err := range console {
			if err == nil && (message.Type == chromedp.ConsoleError || message.Type == chromedp.ConsoleException) {
				t.Errorf("console: %s", message.Text)
			}
		}
	}()
	require.NoError(t, err)
	return browserTab{t, ctx}
}

func (b browserTab) load(plan *schedule.Plan) {
	page, err := exportText(b, plan, "html", Options{})
	require.NoError(b, err)
	path := filepath.Join(b.TempDir(), "plan.html")
	require.NoError(b, os.WriteFile(path, []byte(page), 0o644))
	b.do(chromedp.Navigate("file://" + path))
}

func (b browserTab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	require.NoError(b, chromedp.Do(b.ctx, actions...))
}

// ask evaluates an expression once the page has drawn the next frame.
func (b browserTab) ask(expression string) string {
	b.Helper()
	answer, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](
		"new Promise(requestAnimationFrame).then(() => "+expression+").then(String)", chromedp.EvalAwaitPromise))
	require.NoError(b, err)
	return answer
}

func (b browserTab) await(condition string) {
	b.Helper()
	b.do(chromedp.Poll[chromedp.Void](condition, chromedp.WithPollingTimeout(time.Minute)))
}

func (b browserTab) text(id string) string { return b.ask("byId('" + id + "').textContent") }

func (b browserTab) press(keys string) { b.do(chromedp.KeyEvent(keys)) }

// click clicks the place that an expression gives as [canvas, x, y].
func (b browserTab) click(place string) {
	var x, y float64
	_, err := fmt.Sscan(b.ask("(([c, x, y]) => `${c.getBoundingClientRect().x + x} ${c.getBoundingClientRect().y + y}`)("+place+")"), &x, &y)
	require.NoError(b, err)
	b.do(chromedp.MouseClickXY(x, y))
}

// inNetwork turns an expression for a point of the layout into a place to click.
func inNetwork(point string) string {
	return "[network.canvas, ...(" + point + ").map((p, i) => (p - network.centre[i]) * network.scale + [network.canvas.clientWidth, network.canvas.clientHeight][i] / 2)]"
}

// shows reports whether a canvas has a pixel of one of the theme's colours.
func (b browserTab) shows(canvas, colour string) bool {
	return b.ask(fmt.Sprintf(`{
		const c = byId(%q), [red, green, blue] = theme[%q].match(/\d+/g).map(Number);
		const pixels = new Uint32Array(c.getContext('2d').getImageData(0, 0, c.width, c.height).data.buffer);
		return pixels.includes((255 << 24 | blue << 16 | green << 8 | red) >>> 0); }`, canvas, colour)) == "true"
}

func TestReportInABrowser(t *testing.T) {
	needProgram(t, "chromium")
	ctx := openBrowser(t).ctx
	ring := textbookPlan(t, problem.Request{Network: "oneway-ring:16", Collective: "allgather"})
	for name, test := range map[string]func(b browserTab){
		"keyboard": func(b browserTab) {
			b.load(ring)
			picture := b.ask("network.canvas.toDataURL()")
			for _, c := range [][2]string{{kb.ArrowLeft, "0"}, {kb.End, "14"}, {kb.ArrowRight, "14"}, {kb.ArrowLeft, "13"}, {kb.Home, "0"}, {kb.ArrowRight, "1"}} {
				b.press(c[0])
				assert.Equal(b, "step "+c[1]+" of 0–14", b.text("now"))
			}
			assert.True(b, picture != b.ask("network.canvas.toDataURL()"), "the picture changes")
			b.ask("byId('speed').value = 30")
			b.press(" ")
			b.await("byId('play').textContent === 'Play' && state.step === 14")
		},
		"following a message": func(b browserTab) {
			b.load(ring)
			b.ask("byId('follow').elements.origin.value = 5")
			b.do(chromedp.Click(chromedp.CSS("#follow button")))
			assert.Equal(b, "15 transfers and 15 hops, sent in steps 0 to 14.", b.text("followed"))
			b.press("nnnp")
			assert.Equal(b, "5,6,7", b.ask("[...network.holders(state)]"))
			assert.Equal(b, "7 → 8step 2", b.ask("document.querySelector('#transfers [aria-pressed=true]').textContent"))
			b.press(kb.Escape)
			b.click(inNetwork("plan.data.layout.nodes[3]"))
			assert.Equal(b, "step 2 at node 3", b.text("list-title"))
			assert.Equal(b, "2 transfers", b.text("list-note"))
			b.click(inNetwork("(({tail, head}) => tail.map((p, i) => (p + head[i]) / 2))(plan.data.layout.tracks[9])"))
			assert.Equal(b, "chunk 0 from rank 7", b.text("list-title"))
			b.ask("byId('follow').elements.origin.value = 99")
			b.do(chromedp.Click(chromedp.CSS("#follow button")))
			assert.Equal(b, "The plan moves no such message.", b.text("followed"))
		},
		"heat map, bottleneck and schemes": func(b browserTab) {
			plan := textbookPlan(b, problem.Request{Network: "mesh:4", Collective: "scatter"})
			b.load(plan)
			assert.Equal(b, plan.Bound.Reason+".", b.text("reason"))
			assert.Equal(b, "0 → 1", b.ask("plan.data.cut.map((c) => plan.channelName(c))"))
			assert.True(b, b.shows("network", "cut") && b.shows("heat", "cut-strong"))
			b.press("b")
			assert.False(b, b.shows("network", "cut") || b.shows("heat", "cut-strong"))
			assert.Equal(b, "3,2,1,0,0,0", b.ask("heat.bins(1, 6).map((share) => Math.round(3 * share))"))
			b.click("[heat.canvas, heat.left + heat.area[0] * 0.9, 5]")
			assert.Equal(b, "step 2 of 0–2", b.text("now"))
			for scheme, card := range map[string]string{"dark": "rgb(20, 25, 34)", "light": "rgb(255, 255, 255)"} {
				_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
					Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}})
				require.NoError(b, err)
				b.await("theme.card === '" + card + "'")
				assert.True(b, b.shows("network", "card"), scheme)
			}
		},
		"names stay text": func(b browserTab) {
			b.load(markupPlan(t))
			b.click(inNetwork("plan.data.layout.nodes[0]"))
			assert.Equal(b, "step 0 at node <script>", b.text("list-title"))
			assert.Equal(b, strings.Join(markupNames, ","), b.ask("plan.data.names"))
			assert.Contains(b, b.ask("document.title"), "broadcast on </title><img src=x>")
			assert.Equal(b, "2", b.ask("document.querySelectorAll('script, img').length"))
		},
		"slots": func(b browserTab) {
			b.load(slottedPlan(t))
			assert.Equal(b, "1 → 2,1 → 2;1 → 2;0 → 1;0 → 1,1 → 2",
				b.ask("[0, 1, 2, 3].map((slot) => plan.holdings(slot).map((h) => plan.channelName(h.channel))).join(';')"))
			assert.Equal(b, "1,0.5,0,0.5", b.ask("heat.bins(4, 4).slice(0, 4)"))
		},
		"nothing to send": func(b browserTab) {
			p, err := problem.New(schedule.Spec{Network: schedule.Network{Nodes: 1}, Collective: schedule.Collective{Kind: schedule.Barrier}})
			require.NoError(b, err)
			b.load(&schedule.Plan{Spec: p.Spec()})
			b.press(kb.ArrowRight + " l")
			assert.Equal(b, "no steps", b.text("now"))
		},
		"256 ranks": func(b browserTab) {
			plan := textbookPlan(b, problem.Request{Network: "hypercube:8", Collective: "alltoall"})
			b.load(plan)
			b.press(kb.End)
			last := plan.Steps[len(plan.Steps)-1]
			path := strings.ReplaceAll(strings.Trim(fmt.Sprint(last[len(last)-1].Path), "[]"), " ", " → ")
			assert.Equal(b, fmt.Sprintf("Copy %v\n%s", last[len(last)-1].Message, path), b.ask("plan.describe(65279)"))
			assert.Equal(b, "true", b.ask("document.querySelectorAll('*').length < 1000"), "the document does not grow with the plan")
		},
	} {
		t.Run(name, func(t *testing.T) { test(browserTab{t, ctx}) })
	}
}

// BenchmarkReportFrame times going to the next step of a 256-rank alltoall:
// script, layout and drawing, without a GPU. Reading a pixel forces the drawing.
func BenchmarkReportFrame(b *testing.B) {
	tab := openBrowser(b)
	tab.load(textbookPlan(b, problem.Request{Network: "hypercube:8", Collective: "alltoall"}))
	tab.ask("0")
	for b.Loop() {
		tab.do(chromedp.Evaluate[chromedp.Void](`goTo((state.step + 1) % lastStep); cancelAnimationFrame(frame); draw();
			for (const view of [network, heat]) view.canvas.getContext('2d').getImageData(0, 0, 1, 1);`))
	}
}

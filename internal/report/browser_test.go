package report

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/evictbench/evictbench/internal/report/compare"
	"github.com/evictbench/evictbench/internal/report/document"
	"github.com/evictbench/evictbench/internal/testenv"
)

var screenshots = flag.String("screenshots", "", "save pictures of the page in this `folder`")

// browser is one tab of a headless Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU, chromedp.StartTimeout(3*time.Minute),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute)
	t.Cleanup(cancel)
	ctx, stop := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stop)
	ctx, _ = chromedp.NewContext(ctx) // The tab ends with its browser.
	browser{t, ctx}.do(chromedp.Navigate("about:blank"))
	return ctx
}

func (b browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

// open serves the page, and at the end of the test checks that it asked for nothing more.
func (b browser) open(page string, width int64) {
	b.t.Helper()
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		fmt.Fprint(w, page)
	}))
	b.t.Cleanup(func() {
		if server.Close(); requests.Load() != 1 {
			b.t.Errorf("the page made %d requests, want only that for itself", requests.Load())
		}
	})
	b.do(chromedp.EmulateViewport(width, 900), chromedp.Navigate(server.URL))
}

// each evaluates an expression on each element, e, that a selector finds.
func (b browser) each(selector, expression string) []string {
	b.t.Helper()
	script := fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => String(%s))", selector, expression)
	values, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](script))
	if err != nil {
		b.t.Fatal(err)
	}
	return values
}

// none fails for each element that meets a condition.
func (b browser) none(fault, selector, condition string) {
	b.t.Helper()
	for _, element := range b.each(selector, "("+condition+") ? e.outerHTML : ''") {
		if element != "" {
			b.t.Errorf("%s: %.200s", fault, element)
		}
	}
}

func (b browser) shoot(name string) {
	b.t.Helper()
	if *screenshots == "" {
		return
	}
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644)
	}
	if err != nil {
		b.t.Fatal(err)
	}
}

func TestPageInABrowser(t *testing.T) {
	ctx := startBrowser(t)
	report := rendered(t, document.HTML, fixtureRuns(t)...)
	for name, check := range map[string]func(browser, string){
		"it opens with the conclusions":     opensWithConclusions,
		"a failure opens to its transcript": failureOpens,
		"it fits wide and narrow screens":   fitsScreens,
		"stored text stays text":            textStaysText,
	} {
		t.Run(name, func(t *testing.T) { check(browser{t, ctx}, report) })
	}
}

func opensWithConclusions(b browser, report string) {
	b.open(report, 1280)
	want := []string{"Conclusions", "Scorecard", "Conformance", "Fuzzing", "Load", "Rate search", "Hit ratio", "Predicted hit ratio", "Inspection", "Experiment: ttl-overhead"}
	if got := b.each("h2", "e.innerText"); !slices.Equal(got, want) {
		b.t.Errorf("the sections are %q, want %q", got, want)
	}
	captions := strings.Join(b.each("figcaption", "e.innerText"), "\n")
	for _, want := range []string{"Latency by percentile", "latency over time", "Latency against rate", "hit ratio against memory"} {
		if !strings.Contains(captions, want) {
			b.t.Errorf("there is no picture of %q among:\n%s", want, captions)
		}
	}
	b.none("the conclusions are not on the first screen", "#conclusions li:first-child", "e.getBoundingClientRect().bottom > innerHeight")
	b.none("a section has no conclusion", "section:not(#conclusions)", "!document.querySelector(`#conclusions a[href='#${e.id}']`)")
	b.none("a section has no command", "section:not(#conclusions)", "!e.querySelector('.repeat code')?.innerText.startsWith('bench ')")
	b.none("a link leads nowhere in the page", "a", "!document.getElementById(e.getAttribute('href').slice(1))")
	b.none("a picture is empty", "figure svg", "e.getBoundingClientRect().height < 100 || e.querySelectorAll('path').length < 3")
	b.none("the page needs a script or another file", "script, img, iframe, [src], link:not([href^='data:'])", "true")
}

func failureOpens(b browser, report string) {
	b.open(report, 1280)
	const transcript = "[id^=failure-] pre"
	b.none("a transcript shows before any click", transcript, "e.checkVisibility()")
	b.do(chromedp.Click(chromedp.CSS("td.bad a")))
	if _, err := chromedp.Run(b.ctx, chromedp.Poll[bool]("document.querySelector(':target pre')?.checkVisibility()", chromedp.WithPollingTimeout(time.Minute))); err != nil {
		b.t.Fatal("a click on a failure does not open its transcript: ", err)
	}
	shown := strings.Join(b.each(":target", "e.innerText"), "")
	for _, want := range []string{"expected: error ERR", "got:      1", "EXPIRE "} {
		if !strings.Contains(shown, want) {
			b.t.Errorf("the transcript lacks %q:\n%s", want, shown)
		}
	}
}

func fitsScreens(b browser, report string) {
	for _, width := range []int64{1280, 360} {
		b.open(report, width)
		b.shoot(fmt.Sprint("report-", width))
		b.each("details", "e.open = true")
		b.none(fmt.Sprintf("the page is wider than %d pixels", width), "html", "e.scrollWidth > innerWidth")
		b.none("a label is too small to read", "figure text", "e.textContent && e.getBoundingClientRect().height < 9")
	}
}

func textStaysText(b browser, _ string) {
	runs := withHostileText(b.t)
	comparison, err := compare.Runs(runs, runs, someOptions)
	var gate strings.Builder
	if err != nil || comparison.Render(&gate, document.HTML) != nil {
		b.t.Fatal("the comparison did not render: ", err)
	}
	for _, page := range []string{rendered(b.t, document.HTML, runs...), gate.String()} {
		b.open(page, 360)
		b.none("stored text became markup", "marquee, script, [onfocus]", "true")
		b.none("long text widens the page", "html", "e.scrollWidth > innerWidth")
		if body := b.each("body", "e.innerText")[0]; !strings.Contains(body, "<marquee>") {
			b.t.Errorf("the page does not show the text as it was stored:\n%.300s", body)
		}
	}
}

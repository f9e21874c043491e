package oncall_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"source-sqs/tests/harness"
)

// A browser is a tab of headless Chromium. It fails the test on an exception, a breach of the page's policy, or a request to another server.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func openPage(t *testing.T, url string) browser {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("disable-component-update", true))
	ctx, stopBrowser := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	ctx, closeTab := chromedp.NewContext(ctx)

	var mu sync.Mutex
	var faults []string
	harness.Must(t, chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, e.ExceptionDetails.Exception.Description)
		case *log.EventEntryAdded:
			if e.Entry.Source == log.EntrySourceSecurity {
				faults = append(faults, e.Entry.Text)
			}
		case *network.EventRequestWillBeSent:
			if !strings.HasPrefix(e.Request.URL, url) && !strings.HasPrefix(e.Request.URL, "data:") {
				faults = append(faults, "a request for "+e.Request.URL)
			}
		}
	}))
	t.Cleanup(func() {
		closeTab()
		stopBrowser()
		mu.Lock()
		defer mu.Unlock()
		for _, fault := range faults {
			t.Error(fault)
		}
	})
	b := browser{t, ctx}
	b.run(chromedp.EmulateViewport(1200, 800), chromedp.Navigate(url))
	return b
}

func (b browser) run(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	harness.Must(b.t, chromedp.Do(b.ctx, actions...))
}

// value returns a JavaScript expression's value as text.
func (b browser) value(expression string) string {
	b.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	harness.Must(b.t, err)
	return text
}

func (b browser) want(expression, want string) {
	b.t.Helper()
	if got := b.value(expression); got != want {
		b.t.Errorf("%s is %q, want %q", expression, got, want)
	}
}

// awaitText waits until the element with an ID shows a text.
func (b browser) awaitText(id, text string) {
	b.t.Helper()
	harness.Eventually(b.t, "#"+id+" to show "+text, func() bool {
		return strings.Contains(b.value("document.getElementById('"+id+"')?.innerText"), text)
	})
}

// await waits until a JavaScript expression has a value.
func (b browser) await(expression, want string) {
	b.t.Helper()
	harness.Eventually(b.t, expression+" to be "+want, func() bool { return b.value(expression) == want })
}

// wantText checks that the element with an ID shows some texts.
func (b browser) wantText(id string, texts ...string) {
	b.t.Helper()
	harness.WantText(b.t, b.value("document.getElementById('"+id+"').innerText"), texts...)
}

func (b browser) useScheme(scheme string) {
	media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media)
	harness.Must(b.t, err)
}

func (b browser) useDesktop() {
	b.run(chromedp.EmulateViewport(1200, 800))
	b.useScheme("light")
}

// screenshots saves the page at two widths and in both color schemes, if SCREENSHOTS names a folder.
func (b browser) screenshots(name string) {
	folder := os.Getenv("SCREENSHOTS")
	if folder == "" {
		return
	}
	defer b.useDesktop()
	for device, width := range map[string]int64{"desktop": 1200, "phone": 360} {
		b.run(chromedp.EmulateViewport(width, 800))
		for _, scheme := range []string{"light", "dark"} {
			b.useScheme(scheme)
			image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			harness.Must(b.t, err)
			harness.Must(b.t, os.WriteFile(filepath.Join(folder, name+"-"+device+"-"+scheme+".png"), image, 0o600))
		}
	}
}

module github.com/ballast/ballast/test/browser

go 1.26.0

require (
	github.com/chromedp/cdproto v0.161.4
	github.com/chromedp/chromedp v0.24.8
	github.com/ballast/ballast v0.0.0
)

require github.com/go-json-experiment/json v1.27.2 // indirect

replace github.com/ballast/ballast => ../..

package bot

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestLargeBodiesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reading, refused atomic.Int32
		done := make(chan struct{})
		defer close(done)
		handler := limited(maxWebhookBody, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			reading.Add(1)
			<-done
		}))
		const small, untold = 3, -1
		for _, size := range []int64{small, small, 1 << 20, 1 << 20, 1 << 20, untold, untold, untold} {
			go func() {
				w, r := httptest.NewRecorder(), httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", nil)
				r.ContentLength = size
				if handler(w, r); w.Code == http.StatusServiceUnavailable {
					refused.Add(1)
				}
			}()
		}
		time.Sleep(2 * readTimeout) // on the bubble's clock
		if reading.Load() != 2+largeAtOnce || refused.Load() != 2 {
			t.Errorf("%d are read and %d refused", reading.Load(), refused.Load())
		}
	})
}

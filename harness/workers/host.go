package workers

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// routes is the wrapper's side of the conversation. The token in the path keeps it to this run.
func (w *Worker) routes() http.Handler {
	mux := http.NewServeMux()
	for name, handler := range map[string]http.Handler{
		"before": route(w.before), "after": route(w.after), "alarm": route(w.alarm),
		"send": route(plain(w.broker.send)), "instances": route(w.workflows.look), "retire": route(plain(w.workflows.retire)),
		"connections": route(plain(w.noteCrowd)), "cancelled": route(plain(w.noteCancelled)),
		"dead-letters": route(func(_ context.Context, id string) (int, error) { return w.broker.countDead(id), nil }),
		"redrive":      route(func(_ context.Context, id string) (int, error) { return w.broker.redrive(id), nil }),
	} {
		mux.Handle("POST "+w.prefix+name, handler)
	}
	return mux
}

func route[In, Out any](handle func(context.Context, In) (Out, error)) http.HandlerFunc {
	return func(out http.ResponseWriter, request *http.Request) {
		var (
			question In
			answer   Out
		)
		err := json.NewDecoder(request.Body).Decode(&question)
		if err == nil {
			answer, err = handle(request.Context(), question)
		}
		if err != nil {
			http.Error(out, err.Error(), http.StatusBadRequest)
			return
		}
		_ = json.NewEncoder(out).Encode(answer) // the Worker may have been killed
	}
}

// plain suits a function that answers nothing to a route.
func plain[In any](handle func(In) error) func(context.Context, In) (struct{}, error) {
	return func(_ context.Context, question In) (struct{}, error) { return struct{}{}, handle(question) }
}

// errCrashed says that the runtime ended an invocation, as it does one that can never finish.
var errCrashed = errors.New("the Worker answered 500")

// call posts to a route of the wrapper.
func call[Out, In any](ctx context.Context, w *Worker, name string, question In) (answer Out, err error) {
	body, err := json.Marshal(question)
	if err != nil {
		return answer, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.address+w.prefix+name, bytes.NewReader(body))
	if err != nil {
		return answer, err
	}
	response, err := w.client.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return answer, json.NewDecoder(response.Body).Decode(&answer)
	case http.StatusInternalServerError:
		return answer, errCrashed
	default:
		return answer, fmt.Errorf("the Worker answered %d", response.StatusCode)
	}
}

func (w *Worker) consume(ctx context.Context, d delivery) (outcome, error) {
	w.awaitSweep()
	result, err := call[outcome](ctx, w, "queue", d)
	if errors.Is(err, errCrashed) {
		return outcome{Failed: true}, nil
	}
	return result, err
}

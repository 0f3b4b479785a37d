package queue_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hookgauge/hookgauge/reference/queue"
)

func Example() {
	ctx := context.Background()
	dir, _ := os.MkdirTemp("", "queue")
	defer os.RemoveAll(dir)
	db, err := queue.Open(ctx, filepath.Join(dir, "jobs.db"))
	if err != nil {
		panic(err)
	}
	defer db.Close()

	mails, err := queue.New(db, func(_ context.Context, job *queue.Attempt) error {
		fmt.Printf("attempt %d: %s\n", job.Number, job.Body)
		return nil
	}, queue.Options{Name: "mails"})
	if err != nil {
		panic(err)
	}
	welcome := queue.Job{ID: "welcome-7", Dedup: []string{"welcome-7"}, Body: []byte("Hello")}
	stored, err := mails.Enqueue(ctx, welcome, welcome)
	if err != nil {
		panic(err)
	}
	if err := mails.Shutdown(ctx); err != nil {
		panic(err)
	}
	fmt.Println("stored:", stored)
	// Output:
	// attempt 1: Hello
	// stored: 1
}

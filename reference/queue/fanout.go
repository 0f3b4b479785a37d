package queue

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
)

const (
	// fanOutKey is the key of the jobs that stand for a part of a large fan-out.
	fanOutKey = "hookgauge:fan-out"
	// fanOutPart is how many jobs of a fan-out one transaction stores.
	fanOutPart = 250
)

// fanOut is the Meta of such a job. Its ID and body are those of the jobs that it stands for.
type fanOut struct {
	Keys        []string `json:"keys"`
	Dedup       []string `json:"dedup,omitempty"`
	Fingerprint []byte   `json:"fingerprint,omitempty"`
	Meta        []byte   `json:"meta,omitempty"`
}

// FanOut is [Queue.Enqueue] for a copy of job under each key. Each copy has the job's Dedup
// names, with its key and a space before them. The body is stored once.
//
// A large fan-out is on disk as a whole when FanOut returns, and is turned into jobs a part
// at a time, between other work. Its count then leaves out only the parts that were
// stored before with the same keys; no key gets a duplicate.
func (q *Queue) FanOut(ctx context.Context, job Job, keys []string) (stored int, err error) {
	all := fanOut{keys, job.Dedup, []byte(job.Fingerprint), job.Meta}
	if len(keys) <= fanOutPart {
		return q.Enqueue(ctx, all.jobs(job.ID, job.Body)...)
	}
	var parts []Job
	var sizes []int
	for all.Keys = range slices.Chunk(keys, fanOutPart) {
		for _, key := range all.Keys {
			if err := (Job{ID: job.ID, Key: key}).validate(); err != nil {
				return 0, err
			}
		}
		part := Job{ID: job.ID, Key: fanOutKey, Fingerprint: job.Fingerprint, Body: job.Body}
		if part.Meta, err = json.Marshal(all); err != nil {
			return 0, err
		}
		if len(job.Dedup) > 0 {
			part.Dedup = []string{strings.Join(slices.Concat([]string{fanOutKey}, job.Dedup, all.Keys), "\x00")}
		}
		parts, sizes = append(parts, part), append(sizes, len(all.Keys))
	}
	r := q.newRequest(parts)
	for i, part := range r.rows {
		part.counts = sizes[i]
	}
	return q.submitWithRoom(ctx, r)
}

func (f fanOut) jobs(id string, body []byte) []Job {
	return column(f.Keys, func(key string) Job {
		return Job{
			ID: id, Key: key, Fingerprint: string(f.Fingerprint), Meta: f.Meta, Body: body,
			Dedup: column(f.Dedup, func(name string) string { return key + " " + name }),
		}
	})
}

// expand replaces one part of a fan-out with its jobs.
func (b *batch) expand(ctx context.Context, lane *lane) error {
	parts, err := b.takeDue(ctx, lane, 1, 0)
	if err != nil || len(parts) == 0 {
		return err
	}
	part := parts[0]
	var f fanOut
	if err := json.Unmarshal(part.Meta, &f); err != nil {
		return b.apply(ctx, []*change{{row: part, to: dead(b.now, errors.Join(errors.New("the stored fan-out is damaged"), err).Error())}})
	}
	// A request apiece, so that a conflict under one key leaves the others alone.
	for _, job := range f.jobs(part.ID, nil) {
		r := b.newRequest([]Job{job})
		r.rows[0].apart = part.apart
		b.spread = append(b.spread, r)
	}
	return b.remove(ctx, parts)
}

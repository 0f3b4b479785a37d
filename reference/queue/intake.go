package queue

import (
	"bytes"
	"context"
	"slices"
)

// storeNew inserts the jobs of the batch's requests that are not duplicates, and
// an alert for each job that the batch buried.
func (b *batch) storeNew(ctx context.Context) error {
	isNew, err := b.deduplicate(ctx)
	if err != nil {
		return err
	}
	var rows []*row
	var repeated []string
	for _, r := range b.requests {
		for _, job := range r.jobs {
			if isNew(job) {
				r.stored++
				rows = append(rows, b.admit(job))
			} else {
				repeated = append(repeated, job.ID)
			}
		}
	}
	b.stored, b.duplicates = len(rows), len(repeated)
	if b.options.Alert != nil {
		for _, alert := range b.buried {
			rows = append(rows, b.admit(alert.job()))
		}
	}
	if len(rows) > 0 {
		if err := b.db.engine.insert(ctx, b.tx, b.options.Name, rows); err != nil {
			return err
		}
	}
	if len(repeated) > 0 {
		return b.db.engine.revive(ctx, b.tx, b.options.Name, repeated, b.now)
	}
	return nil
}

// deduplicate remembers every Dedup name in the batch. The function it returns
// is to be asked about each job once, in order, so that of two copies in one batch
// the first is new.
func (b *batch) deduplicate(ctx context.Context) (isNew func(Job) bool, err error) {
	var digests []digest
	for _, r := range b.requests {
		for _, job := range r.jobs {
			for _, name := range job.Dedup {
				digests = append(digests, digestOf(b.options.Name, name))
			}
		}
	}
	var fresh map[digest]bool
	if len(digests) > 0 {
		// In order, each page is visited once, and nodes with the same digests cannot deadlock.
		sorted := slices.SortedFunc(slices.Values(digests), func(a, b digest) int { return bytes.Compare(a[:], b[:]) })
		fresh, err = b.db.engine.remember(ctx, b.tx, sorted, b.now+b.options.Retention.Microseconds())
	}
	return func(job Job) bool {
		own := digests[:len(job.Dedup)]
		digests = digests[len(own):]
		allFresh := true
		for _, d := range own {
			allFresh = allFresh && fresh[d]
		}
		for _, d := range own {
			delete(fresh, d)
		}
		return allFresh
	}, err
}

// admit makes a job's row. If a worker is free and nothing of its key is waiting,
// the row is born leased, which saves reading it back and a second write.
func (b *batch) admit(job Job) *row {
	job.Dedup = nil
	r := &row{Job: job, created: b.now, state: state{due: b.now}}
	if b.lanes.workers == 0 {
		return r
	}
	if lane := b.lanes.get(job.Key); lane.due > b.now && b.lanes.allowance(lane, b.now) > 0 {
		r.state = b.claim(lane, r)
	} else {
		lane.due = min(lane.due, b.now)
	}
	return r
}

package standin

import (
	"sync"

	"github.com/klauspost/compress/s2"
)

// volumeSize holds enough events that their likeness shows. A run makes thousands, and may be asked about any of them.
const volumeSize = 1 << 20

// archive keeps bodies in volumes, and compresses each one that is full.
type archive struct {
	mu   sync.Mutex
	open *volume
}

type volume struct {
	bytes      []byte
	compressed bool
}

// kept is where a story's bodies lie: in one volume, between each two of the offsets.
type kept struct {
	volume  *volume
	offsets []int
}

func (a *archive) keep(bodies [][]byte) kept {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.open == nil {
		a.open = &volume{}
	}
	v := a.open
	place := kept{v, append(make([]int, 0, len(bodies)+1), len(v.bytes))}
	for _, body := range bodies {
		v.bytes = append(v.bytes, body...)
		place.offsets = append(place.offsets, len(v.bytes))
	}
	if len(v.bytes) >= volumeSize {
		v.bytes, v.compressed, a.open = append([]byte(nil), s2.EncodeBetter(nil, v.bytes)...), true, nil
	}
	return place
}

// read returns the bodies of each story, and decompresses no volume twice.
func (a *archive) read(stories []*story) (all []Story) {
	a.mu.Lock()
	defer a.mu.Unlock()
	plain := map[*volume][]byte{}
	for _, each := range stories {
		v, whole := each.volume, each.Story
		if plain[v] == nil {
			if plain[v] = v.bytes; v.compressed {
				plain[v], _ = s2.Decode(nil, v.bytes) // it is what keep wrote
			}
		}
		for i, end := range each.offsets[1:] {
			whole.Bodies = append(whole.Bodies, plain[v][each.offsets[i]:end])
		}
		all = append(all, whole)
	}
	return all
}

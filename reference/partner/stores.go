package partner

import (
	"encoding/json"
	"os"
	"path/filepath"

	lru "github.com/hashicorp/golang-lru/v2"
)

// MemoryCache returns a cache of the answers that were used last, each of at most 1 MiB.
func MemoryCache(answers int) Cache {
	entries, _ := lru.New[string, Entry](max(answers, 1)) // only a size below 1 is refused
	return memoryCache{entries}
}

type memoryCache struct{ entries *lru.Cache[string, Entry] }

func (c memoryCache) Get(key string) (Entry, bool) { return c.entries.Get(key) }
func (c memoryCache) Add(key string, entry Entry)  { c.entries.Add(key, entry) }
func (c memoryCache) Remove(key string)            { c.entries.Remove(key) }

// FolderCache returns a cache that short-lived processes can share. It keeps a file for each URL,
// readable by its owner alone, and any of them may be deleted at any time.
func FolderCache(folder string) (Cache, error) {
	return folderCache(folder), os.MkdirAll(folder, 0o700)
}

// folderCache treats a file that it cannot read or write as a miss.
type folderCache string

func (c folderCache) path(key string) string { return filepath.Join(string(c), key+".v1.json") }

func (c folderCache) Get(key string) (entry Entry, found bool) {
	stored, err := os.ReadFile(c.path(key))
	return entry, err == nil && json.Unmarshal(stored, &entry) == nil
}

func (c folderCache) Add(key string, entry Entry) {
	file, err := os.CreateTemp(string(c), "new-")
	if err != nil {
		return
	}
	defer os.Remove(file.Name())
	err = json.NewEncoder(file).Encode(entry)
	if file.Close() == nil && err == nil {
		_ = os.Rename(file.Name(), c.path(key))
	}
}

func (c folderCache) Remove(key string) { _ = os.Remove(c.path(key)) }

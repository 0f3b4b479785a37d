package config

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/joho/godotenv"
)

// LoadEnvFile adds the variables of a dotenv file to the environment, where ${NAME}, commands and a started
// target find them. One that has a value already keeps it.
func LoadEnvFile(path string) error {
	variables, err := ReadEnvFile(path)
	for name, value := range variables {
		if os.Getenv(name) == "" {
			err = errors.Join(err, os.Setenv(name, value))
		}
	}
	return err
}

// ReadEnvFile returns the variables of a dotenv file.
func ReadEnvFile(path string) (map[string]string, error) {
	text, err := ReadText(path, MaxSize)
	if err != nil {
		return nil, err
	}
	source := unixLines(text)
	variables, err := godotenv.Unmarshal(source)
	if _, unnamed := variables[""]; err != nil || unnamed {
		// The library's error quotes the rest of the file, secrets and all.
		return nil, Origin{File: path, Line: firstBadLine(source)}.Errorf("want NAME=value, with any quote closed")
	}
	return variables, nil
}

// loadEnvFiles comes before any other key is read. It passes over a file that is missing, as dotenv files are in CI.
func loadEnvFiles(root node, file *File) error {
	for _, entry := range root.children {
		if entry.key != "env_file" {
			continue
		}
		for _, listed := range slices.Backward(append([]node{entry}, entry.children...)) {
			if listed.kind != scalar {
				continue
			}
			at := Origin{File: file.Path, Line: listed.line, Key: entry.key, Dir: file.Dir}
			if err := LoadEnvFile(at.Path(listed.text)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return at.Errorf("%w", err)
			}
		}
	}
	return nil
}

// firstBadLine is the line on which the first entry that does not parse begins.
func firstBadLine(source string) int {
	const longestEntry = 200
	lines, first := strings.SplitAfter(source, "\n"), 0
	for last := range lines {
		if last >= first+longestEntry {
			break
		}
		variables, err := godotenv.Unmarshal(strings.Join(lines[first:last+1], ""))
		if _, unnamed := variables[""]; err == nil && !unnamed {
			first = last + 1
		}
	}
	return first + 1
}

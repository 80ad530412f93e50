package files_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/wormplan/wormplan/internal/files"
)

func write(path, text string) error {
	return files.Write(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

func read(t *testing.T, path string) string {
	text, err := files.ReadText(path)
	require.NoError(t, err)
	return text
}

func TestReadTextHeedsByteOrderMarks(t *testing.T) {
	path := filepath.Join(t.TempDir(), "net.txt")
	for _, saved := range []string{"š 1", "\ufeffš 1", "\xff\xfe\x61\x01 \x001\x00", "\xfe\xff\x01\x61\x00 \x001"} {
		require.NoError(t, write(path, saved))
		assert.Equal(t, "š 1", read(t, path), "%q", saved)
	}
}

func TestReadTextNamesThePath(t *testing.T) {
	folder := t.TempDir()
	for _, path := range []string{folder, filepath.Join(folder, "absent")} {
		_, err := files.ReadText(path)
		assert.ErrorContains(t, err, path)
	}
}

func TestWriteCreatesTheFolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "folder", "plan.json")
	require.NoError(t, write(path, "plan"))
	assert.Equal(t, "plan", read(t, path))
	for _, impossible := range []string{filepath.Dir(path), filepath.Join(path, "below")} {
		assert.ErrorContains(t, write(impossible, ""), "cannot write "+impossible)
	}
}

func TestAFailedWriteLeavesTheOldFileAlone(t *testing.T) {
	folder, failure := t.TempDir(), errors.New("no more")
	path := filepath.Join(folder, "plan.json")
	require.NoError(t, write(path, "old"))
	assert.ErrorIs(t, files.Write(path, func(w io.Writer) error {
		io.WriteString(w, "half of the new")
		return failure
	}), failure)
	assert.Equal(t, "old", read(t, path))
	entries, err := os.ReadDir(folder)
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestWriteKeepsASymlinkAndPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix files")
	}
	folder := t.TempDir()
	target, link := filepath.Join(folder, "target"), filepath.Join(folder, "link")
	require.NoError(t, os.Symlink("target", link))
	assert.ErrorContains(t, write(link, "new"), "symbolic link to target, which does not exist")
	require.NoError(t, os.WriteFile(target, []byte("old"), 0o600))
	require.NoError(t, write(link, "new"))
	assert.Equal(t, "new", read(t, target))
	info, err := os.Stat(target)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode())
	_, err = os.Readlink(link)
	assert.NoError(t, err)
}

func TestWriteReportsAFullDisk(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	assert.ErrorIs(t, write("/dev/full", "plan"), syscall.ENOSPC)
}

package modelfile

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/arcgp/arcgp/internal/words/fault"
)

// formatVersion is the newest version of the format that Read reads. It rises when
// an older program would misread a newer file.
const formatVersion = 2

const (
	manifestName = "arcgp"
	manifestFile = manifestName + ".json" // always the first entry
	sumPrefix    = "sha256:"              // the zip comment is this and the checksum
	sumDigits    = 2 * sha256.Size

	zipMagic      = "PK\x03\x04"
	zipNameOffset = 30       // of the first entry's name
	zipVersion    = 20       // 2.0, which every reader supports
	zipEpoch      = 1<<5 | 1 // 1 January 1980, so that no clock shows in the file
)

type manifest struct {
	Version int    `json:"version"`
	Kind    string `json:"kind"`
}

// Write writes the archive. The bytes depend on the entries alone.
func (a *Archive) Write(w io.Writer) error {
	if a.err != nil {
		return a.err
	}
	head := New(a.kind)
	if err := head.PutJSON(manifestName, manifest{Version: a.version, Kind: a.kind}); err != nil {
		return err
	}
	sum := sha256.New()
	z := zip.NewWriter(&allButLast{w: io.MultiWriter(w, sum), n: sumDigits})
	if err := z.SetComment(sumPrefix + strings.Repeat("0", sumDigits)); err != nil {
		return err
	}
	if err := head.store(z); err != nil {
		return err
	}
	if err := a.store(z); err != nil {
		return err
	}
	if err := z.Close(); err != nil {
		return err
	}
	_, err := io.WriteString(w, hex.EncodeToString(sum.Sum(nil)))
	return err
}

// store adds the entries to z in order of name. They are not compressed:
// weights hardly shrink, and a reader's memory is then bounded by the file's size.
func (a *Archive) store(z *zip.Writer) error {
	for _, name := range slices.Sorted(maps.Keys(a.entries)) {
		b := a.entries[name]
		w, err := z.CreateRaw(&zip.FileHeader{
			Name:               name,
			CreatorVersion:     zipVersion,
			ReaderVersion:      zipVersion,
			ModifiedDate:       zipEpoch,
			CRC32:              crc32.ChecksumIEEE(b),
			CompressedSize64:   uint64(len(b)),
			UncompressedSize64: uint64(len(b)),
		})
		if err != nil {
			return err
		}
		if _, err := w.Write(b); err != nil {
			return err
		}
	}
	return nil
}

// allButLast passes on everything but the last n bytes written to it, which
// makes way for a checksum of all that went before.
type allButLast struct {
	w    io.Writer
	n    int
	held []byte
}

func (t *allButLast) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, 1<<16) {
		t.held = append(t.held, chunk...)
		ready := max(len(t.held)-t.n, 0)
		if _, err := t.w.Write(t.held[:ready]); err != nil {
			return 0, err
		}
		t.held = slices.Delete(t.held, 0, ready)
	}
	return len(p), nil
}

// Read reads an archive up to the end of r and verifies it. The memory it takes
// is proportional to the bytes read, whatever they claim.
func Read(r io.Reader) (*Archive, error) {
	file, err := readAll(r)
	if err != nil {
		return nil, err
	}
	z, err := zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return nil, damaged("its index is missing or unreadable, so it may have been cut off")
	}
	if len(z.File) == 0 {
		return nil, damaged("its index is empty")
	}

	// The version comes first, as a later one may be checked in another way.
	a := New("")
	var m manifest
	if err := a.load(file, z.File[0]); err != nil {
		return nil, err
	}
	if err := a.JSON(manifestName, &m); err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(a.entries[manifestFile]) != z.File[0].CRC32 || m.Version < 1 {
		return nil, damaged("%s is corrupt", manifestFile)
	}
	if m.Version > formatVersion {
		err := fmt.Errorf("the file has format version %d, and this arcgp reads up to version %d: use a newer arcgp", m.Version, formatVersion)
		return nil, fault.Mark(fault.ErrNewer, err)
	}
	end := max(len(file)-sumDigits, 0)
	sum := sha256.Sum256(file[:end])
	if hex.EncodeToString(sum[:]) != string(file[end:]) {
		return nil, damaged("its checksum does not match")
	}

	a.kind = m.Kind
	a.version = m.Version
	var total int64
	for _, f := range z.File[1:] {
		if err := a.load(file, f); err != nil {
			return nil, err
		}
		total += int64(len(a.entries[f.Name]))
		if total > int64(len(file)) {
			return nil, damaged("its entries overlap")
		}
	}
	delete(a.entries, manifestFile)
	return a, nil
}

// readAll reads r to its end, unless its first bytes show it to be something else.
func readAll(r io.Reader) ([]byte, error) {
	lead := make([]byte, zipNameOffset+len(manifestFile))
	n, err := io.ReadFull(r, lead)
	short := errors.Is(err, io.ErrUnexpectedEOF)
	isZip := strings.HasPrefix(string(lead[:n]), zipMagic)
	switch {
	case errors.Is(err, io.EOF):
		return nil, fault.Mark(fault.ErrDamaged, errors.New("the file is empty, not an arcgp model or checkpoint"))
	case err != nil && !short:
		return nil, err
	case isZip && short:
		return nil, damaged("it is cut off after %d bytes", n)
	case !isZip || string(lead[zipNameOffset:]) != manifestFile:
		return nil, fault.Mark(fault.ErrDamaged, errors.New("the file is not an arcgp model or checkpoint"))
	}
	return io.ReadAll(io.MultiReader(bytes.NewReader(lead), r))
}

// load adds the entry f, as a view of file.
func (a *Archive) load(file []byte, f *zip.File) error {
	start, err := f.DataOffset()
	switch {
	case err != nil || start < 0 || start > int64(len(file)) || f.CompressedSize64 > uint64(int64(len(file))-start):
		return damaged("entry %.60q is not where the index says", f.Name)
	case f.Method != zip.Store:
		return damaged("entry %.60q is compressed", f.Name)
	case a.entries[f.Name] != nil:
		return damaged("entry %.60q occurs twice", f.Name)
	}
	a.entries[f.Name] = file[start:][:f.CompressedSize64]
	return nil
}

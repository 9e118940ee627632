package state

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/storage/store"
)

// Save follows Flush. It stores the runs that are new, under the names that newName gives, and returns them all.
func (s *Store) Save(folder *store.Folder, newName func() string) ([]Run, error) {
	for _, r := range s.runs {
		if r.Name != "" {
			continue
		}
		name := newName()
		if err := r.save(folder, name); err != nil {
			return nil, store.Save{Path: folder.Path(name)}.Failed(err)
		}
		r.Name = name
	}
	return lo.Map(s.runs, func(r *run, _ int) Run { return r.Run }), nil
}

func (r *run) save(folder *store.Folder, name string) error {
	part, err := folder.Create(name)
	if err != nil {
		return err
	}
	var content io.Reader = bytes.NewReader(r.data)
	if r.file != nil {
		content = io.NewSectionReader(r.file, 0, r.Size)
	}
	if _, err := io.Copy(part, content); err != nil {
		part.Abandon()
		return err
	}
	return part.Close()
}

// ErrDamaged says that a saved run is not as it was written.
var ErrDamaged = errors.New("its size or its checksum is wrong")

// Load adds a run that was saved. Those of a store come in their order.
func (s *Store) Load(folder *store.Folder, saved Run) error {
	file, err := folder.Stat(saved.Name)
	if err != nil {
		return err
	}
	if file.Size != saved.Size {
		return file.Failed(ErrDamaged)
	}
	in, err := file.Open()
	if err != nil {
		return file.Failed(err)
	}
	defer func() { _ = in.Close() }()
	w := s.newRunWriter(saved)
	s.runs = append(s.runs, w.run)
	err = w.copy(bufio.NewReaderSize(io.NewSectionReader(in, 0, saved.Size), readAhead), saved)
	if w.Name = saved.Name; cmp.Or(err, w.finish()) == nil && w.Run == saved {
		return nil
	}
	return file.Failed(cmp.Or(err, ErrDamaged))
}

// copy trusts no length, as the checksum is known only at the end.
func (w *runWriter) copy(in *bufio.Reader, saved Run) error {
	var entry []byte
	for range saved.Entries {
		keySize, keyErr := binary.ReadUvarint(in)
		valueSize, valueErr := binary.ReadUvarint(in)
		if err := cmp.Or(keyErr, valueErr, w.store.env.Err()); err != nil {
			return err
		}
		if max(keySize, valueSize) > uint64(saved.Size) {
			return ErrDamaged
		}
		size := int(keySize + max(valueSize, 1) - 1)
		entry = slices.Grow(entry[:0], size+1)[:size]
		if _, err := io.ReadFull(in, entry); err != nil {
			return err
		}
		key, value := entry[:keySize], entry[keySize:]
		if valueSize == 0 {
			value = nil
		}
		if err := w.add(key, value); err != nil {
			return err
		}
	}
	return nil
}

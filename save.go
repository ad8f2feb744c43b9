package kernfit

import (
	"context"
	"io"

	"github.com/kernfit/kernfit/fault"
	"github.com/kernfit/kernfit/internal/modelfile"
)

// Save writes the model as a zip of model.json and NumPy arrays. An exact or
// neighbors model contains its training rows, and a sparse one a sample of them.
func (m *Model) Save(w io.Writer) error {
	if w == nil {
		return fault.Argument("there is nowhere to save the model")
	}
	return modelfile.Save(w, m.targets)
}

// Load reads a model that [Model.Save] or the command wrote. It checks checksums,
// sizes and the format's version, and runs no code from the file.
func Load(r io.Reader, options ...Option) (*Model, error) {
	ctx, s, err := apply(context.Background(), defaultMemory(), options)
	if err != nil {
		return nil, err
	}
	if r == nil {
		return nil, fault.Argument("there is no model to read")
	}
	targets, err := modelfile.Load(ctx, r, s.Memory)
	if err != nil {
		return nil, err
	}
	return &Model{targets}, nil
}

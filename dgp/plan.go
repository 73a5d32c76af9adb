package dgp

import (
	"bytes"
	"errors"

	"github.com/arcgp/arcgp/dgp/internal/encoder"
	"github.com/arcgp/arcgp/internal/data/plan"
	"github.com/arcgp/arcgp/internal/modelfile"
)

// decideEncoder is plan.Decide for an encoder, which goes in as a model file holds it.
func decideEncoder(p *plan.Plan, proposal *encoder.Encoder) (*encoder.Encoder, error) {
	const name = "encoder"
	if !p.Has(name) && !p.Kept() {
		return proposal, nil
	}
	var file bytes.Buffer
	archive := modelfile.New(name)
	if err := errors.Join(proposal.Put(archive), archive.Write(&file)); err != nil {
		return nil, err
	}
	decision, err := plan.Decide(p, name, file.Bytes())
	if err != nil {
		return nil, err
	}
	if archive, err = modelfile.Read(bytes.NewReader(decision)); err != nil {
		return nil, err
	}
	return encoder.Get(archive, proposal.Len())
}

package schema

import (
	"fmt"
	"testing"
)

func TestCensusKeepsToItsRoom(t *testing.T) {
	const size = 64 << 10
	r := &room{left: size}
	ids, pairs := r.newCensus(&tally{}), r.newCensus(&tally{})
	for i := range 30_000 {
		ids.add(fmt.Append(nil, "id", i))
		if i%3 == 0 {
			pairs.add([]byte("common"))
		} else {
			pairs.add(fmt.Append(nil, "pair", i/3))
		}
		used := (len(ids.once)+len(pairs.once))*bytesPerHash + len(pairs.repeats.counts)*bytesPerWord
		if used > size {
			t.Fatalf("after %d rows the words take %d bytes", i, used)
		}
	}
	words, _ := pairs.repeats.commonest()
	if len(ids.repeats.counts) > 0 || ids.exact() || pairs.exact() || words[0].word != "common" || words[0].n < 9900 {
		t.Errorf("%d IDs repeat, and the commonest word is %v", len(ids.repeats.counts), words[0])
	}
}

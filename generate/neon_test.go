package main

import (
	encoding "encoding/binary"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/arch/arm64/arm64asm"
)

// TestNEON holds each WORD to its comment, by a disassembler that owes nothing to
// this generator. It also looks for what running the code might not reveal: a
// reserved register, FPCR, a maximum that drops NaN, or an estimated reciprocal.
func TestNEON(t *testing.T) {
	source := generateNEON(io.Discard)
	word := regexp.MustCompile(`^WORD \$0x([0-9a-f]{8}) // (.+)$`)
	forbidden := regexp.MustCompile(`(?i)\b([rxw](18|2[7-9]|30)|g|lr|r?sp|msr|fpcr|v?fm(ax|in)nm\w*|v?fr(ecp|sqrt)\w*)\b`)
	words := 0
	for line := range strings.Lines(string(source)) {
		if !strings.HasPrefix(line, "\t") {
			continue
		}
		line = strings.TrimSpace(line)
		if found := forbidden.FindString(line); found != "" {
			t.Fatalf("%s names %s", line, found)
		}
		if !strings.HasPrefix(line, "WORD") {
			continue
		}
		match := word.FindStringSubmatch(line)
		if match == nil {
			t.Fatalf("%s has no mnemonic", line)
		}
		if got := disassemble(t, match[1]); got != match[2] {
			t.Fatalf("%s is really %s", line, got)
		}
		words++
	}
	if words == 0 {
		t.Error("the assembly has no WORD")
	}
}

func disassemble(t *testing.T, hex string) string {
	t.Helper()
	bits, err := strconv.ParseUint(hex, 16, 32)
	if err != nil {
		t.Fatal(err)
	}
	in, err := arm64asm.Decode(encoding.LittleEndian.AppendUint32(nil, uint32(bits)))
	if err != nil {
		t.Fatalf("%s: %v", hex, err)
	}
	return arm64asm.GNUSyntax(in)
}

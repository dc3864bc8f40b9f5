package jsonl_test

import (
	"testing"

	"github.com/rugo/rugo/core/formattest"
	"github.com/rugo/rugo/formats/jsonl"
)

func TestConformanceOfLines(t *testing.T) { formattest.Run(t, jsonl.Format{}) }

func TestConformanceOfArrays(t *testing.T) { formattest.Run(t, jsonl.Format{Array: true}) }

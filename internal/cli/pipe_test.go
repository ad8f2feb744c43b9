package cli

import (
	"errors"
	"fmt"
	"os"
	"testing"
)

func TestAPipeWithNoReaderIsClosed(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	if err := reader.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := writer.WriteString("row\n"); !closedPipe(fmt.Errorf("writing: %w", err)) {
		t.Errorf("%v is not taken for a closed pipe", err)
	}
	if closedPipe(nil) || closedPipe(errors.New("the disk is full")) {
		t.Error("another outcome is taken for a closed pipe")
	}
}

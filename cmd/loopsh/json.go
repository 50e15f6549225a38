package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode/utf16"

	"loopsh/gate/audit"
)

// jsonLines returns an encoder that writes each value on one line, and leaves <, > and & as they are.
func jsonLines(to io.Writer) *json.Encoder {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	return encoder
}

// printJSON prints a value on one line. Beyond what JSON requires, it escapes all that a terminal would act on.
func printJSON[T audit.Row | audit.Stats](value T) error {
	var plain, out strings.Builder
	if err := jsonLines(&plain).Encode(value); err != nil {
		return err
	}
	for _, r := range plain.String() {
		if strconv.IsPrint(r) || r == '\n' {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	_, err := os.Stdout.WriteString(out.String())
	return err
}

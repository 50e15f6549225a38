package tools

import "encoding/json"

// Decode reads a call's input as the tools here do, for a Tool of another package.
func Decode[T any](input json.RawMessage) (T, error) { return decode[T](input) }

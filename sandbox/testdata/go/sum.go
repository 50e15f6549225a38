package sum

import "example.com/first"

func Next(n int) int { return n + first.One }

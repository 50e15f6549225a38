package session

// IDFrom returns the session id that an environment holds, or "" if it holds none.
func IDFrom(getenv func(name string) string) string {
	for _, name := range idVariables {
		if id := getenv(name); id != "" {
			return id
		}
	}
	return ""
}

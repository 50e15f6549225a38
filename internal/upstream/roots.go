package upstream

import (
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CAVariables name the file of CAs that a program trusts. There are several, since many ignore SSL_CERT_FILE.
func CAVariables() []string {
	return []string{
		"SSL_CERT_FILE", "NIX_SSL_CERT_FILE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS",
		"npm_config_cafile", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CARGO_HTTP_CAINFO",
	}
}

// caFolderVariable lists folders of CAs.
const caFolderVariable = "SSL_CERT_DIR"

// TrustEnv returns the variables that make programs trust the CAs in a file.
func TrustEnv(file string) []string {
	env := CAVariables()
	for i := range env {
		env[i] += "=" + file
	}
	return env
}

// Bundle returns, as PEM, the system's CAs and the person's.
func (r *Route) Bundle() []byte {
	system := []string{
		"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
		"/etc/ssl/cert.pem",
	}
	return certificatesIn(append(system, r.caFiles()...))
}

func (r *Route) loadRoots() *x509.CertPool {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM(certificatesIn(r.caFiles()))
	return roots
}

// caFiles returns those that the person's variables name. If a variable is given twice, both values count.
func (r *Route) caFiles() (files []string) {
	for _, entry := range r.env {
		name, value, _ := strings.Cut(entry, "=")
		if slices.Contains(CAVariables(), name) {
			files = append(files, value)
		}
		if name != caFolderVariable {
			continue
		}
		for _, folder := range filepath.SplitList(value) {
			inFolder, _ := os.ReadDir(folder)
			for _, file := range inFolder {
				files = append(files, filepath.Join(folder, file.Name()))
			}
		}
	}
	return slices.DeleteFunc(files, func(file string) bool { return !filepath.IsAbs(file) })
}

// certificatesIn returns each certificate in the files once. It leaves out all else, such as a private key.
func certificatesIn(files []string) (bundle []byte) {
	seen := map[string]bool{}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(files))) {
		text, _ := os.ReadFile(file) // a CA that is missing shows as a certificate that is not trusted
		for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
			if block.Type == "CERTIFICATE" && !seen[string(block.Bytes)] {
				seen[string(block.Bytes)] = true
				bundle = append(bundle, pem.EncodeToMemory(block)...)
			}
		}
	}
	return bundle
}

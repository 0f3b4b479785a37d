package config

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
)

const maxKeySize = 1 << 20

// TLS says how to reach a target that has a private CA or asks for a client certificate.
type TLS struct {
	// CAFile holds PEM certificates to trust beside the system's.
	CAFile string `yaml:"ca_file" as:"path"`
	// ClientCert is a PEM certificate to present.
	ClientCert string `yaml:"client_cert" as:"path"`
	// ClientKey is that certificate's PEM key, unless client_cert holds it too.
	ClientKey string `yaml:"client_key" as:"path"`
}

// TLSConfig reads the files into a client configuration that always verifies the server.
func (t TLS) TLSConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if t.CAFile != "" {
		roots, err := t.roots()
		if err != nil {
			return nil, fmt.Errorf("ca_file: %w", err)
		}
		config.RootCAs = roots
	}
	if t.ClientCert != "" || t.ClientKey != "" {
		pair, err := t.keyPair()
		if err != nil {
			return nil, fmt.Errorf("client_cert and client_key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (t TLS) roots() (*x509.CertPool, error) {
	text, err := ReadText(t.CAFile, maxKeySize)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s: holds no PEM certificate", t.CAFile)
	}
	return roots, nil
}

func (t TLS) keyPair() (tls.Certificate, error) {
	if t.ClientCert == "" {
		return tls.Certificate{}, errors.New("the key has no certificate")
	}
	cert, certErr := ReadText(t.ClientCert, maxKeySize)
	key, keyErr := ReadText(cmp.Or(t.ClientKey, t.ClientCert), maxKeySize)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(cert, key)
}

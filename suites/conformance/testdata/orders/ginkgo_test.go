package orders_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = app().Specs()

func TestSuite(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "orders")
}

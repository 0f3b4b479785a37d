package sender

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// ErrPrivateAddress is the cause when an endpoint is not on the public internet.
var ErrPrivateAddress = errors.New("private addresses are refused")

// reserved lists the special-purpose ranges that netip has no predicate for.
var reserved = sync.OnceValue(func() (ranges []netip.Prefix) {
	for _, text := range []string{
		"0.0.0.0/8",                                                                       // this network
		"100.64.0.0/10",                                                                   // carrier-grade NAT, and some clouds' own services
		"168.63.129.16/32",                                                                // Azure's platform services
		"192.0.0.0/24",                                                                    // protocol assignments
		"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32", "3fff::/20", // documentation
		"192.88.99.0/24", "2002::/16", // 6to4
		"198.18.0.0/15", // benchmarking
		"240.0.0.0/4",   // unassigned
		"2001::/23",     // protocol assignments, Teredo among them
	} {
		ranges = append(ranges, netip.MustParsePrefix(text))
	}
	return ranges
})

// IsPublic reports whether an address is on the public internet, also when it is
// an IPv4 address wrapped in IPv6.
func IsPublic(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if netip.MustParsePrefix("64:ff9b::/96").Contains(address) { // NAT64
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	if address.Is6() && !netip.MustParsePrefix("2000::/3").Contains(address) {
		return false
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(reserved(), func(p netip.Prefix) bool { return p.Contains(address) })
}

// refusePrivate is a dialer's Control. It sees the very address about to be
// connected to, so no spelling and no change in DNS can get past it.
func refusePrivate(_, address string, _ syscall.RawConn) error {
	if target, err := netip.ParseAddrPort(address); err != nil || !IsPublic(target.Addr()) {
		return ErrPrivateAddress
	}
	return nil
}

// checkHost gives early word of a host that refusePrivate is sure to stop.
func checkHost(host string) error {
	if address, err := netip.ParseAddr(host); err == nil && !IsPublic(address) || strings.EqualFold(host, "localhost") {
		return fmt.Errorf("%w, and %s is one (for local use, allow them with --allow-private)", ErrPrivateAddress, host)
	}
	return nil
}

package proof

import (
	"errors"
	"fmt"
	"math/big"
	"math/bits"
	"slices"

	"github.com/wormplan/wormplan/internal/units"
	"github.com/wormplan/wormplan/schedule"
)

// MaxPrice keeps every sum of prices within 63 bits: a route has under 2^18
// hops, a pattern has at most 2^23 messages, and a hop costs at most 4*MaxPrice.
const MaxPrice = 1 << 19

// byPrices charges each transfer for the resources that it holds. A step can
// earn no more than price times capacity over all resources, and the messages
// pay no less than their cheapest allowed routes cost.
func (c *Checker) byPrices(proof schedule.Proof) (claim, error) {
	if len(proof.Prices) != c.Machine.Resources() {
		return claim{}, fmt.Errorf("there are %d prices for %d channels, limits and ports", len(proof.Prices), c.Machine.Resources())
	}
	if slices.ContainsFunc(proof.Prices, func(price int32) bool { return price < 0 || price > MaxPrice }) {
		return claim{}, fmt.Errorf("a price must be from 0 to %d", MaxPrice)
	}
	if c.Income(proof.Prices) == 0 {
		return claim{}, errors.New("no usable channel, limit or port has a price")
	}
	t := c.newTariff(proof.Prices)
	if !c.Pattern.Kind.Personalised() {
		return t.byCheapestTransfer()
	}
	paid := 0
	for _, hub := range Hubs(c.Problem) {
		fare := t.fares(hub)
		for _, flow := range hub.Flows {
			// A flow with no allowed route has no plan either, so any fare is sound.
			if cost := fare(c.Machine.Ranks[hub.End(flow)]); cost < noRoute {
				paid += int(flow.Count) * (cost + t.ports(int(flow.Origin), int(flow.Target)))
			}
		}
	}
	return c.priced(proof.Prices, paid), nil
}

// byCheapestTransfer serves messages that are copied or combined. Who sends
// to whom is then open, so each transfer pays what the cheapest of all does.
func (t *tariff) byCheapestTransfer() (claim, error) {
	ranks, fare := t.Machine.Ranks, noRoute
	// Any two ranks differ in some bit, so a few searches cover all pairs.
	for split := range 2 * bits.Len(uint(len(ranks)-1)) {
		sends := func(rank int) bool { return rank>>(split/2)&1 == split%2 }
		var starts []int
		for rank, node := range ranks {
			if sends(rank) {
				starts = append(starts, node)
			}
		}
		costs := t.cheapest(starts, t.Net.Out, t.plain)
		for rank, node := range ranks {
			if !sends(rank) {
				fare = min(fare, costs[node])
			}
		}
	}
	income := t.Income(t.prices)
	if fare == 0 || fare > income {
		return claim{}, errors.New("some transfer is free under these prices, or none is possible")
	}
	alone, _ := t.readPartition(nil)
	transfers, room := t.transfersBetween(alone), income/fare
	return claim{
		ceilDiv(transfers, room),
		fmt.Sprintf("%s must pass between ranks by way of %s, with room for %d a step", units.Count(transfers, "transfer"), t.scarce(t.prices), room),
	}, nil
}

// Income returns the most that one step can earn.
func (c *Checker) Income(prices []int32) int {
	income := 0
	for resource, price := range prices {
		income += int(price) * c.Capacity(resource)
	}
	return income
}

// Priced returns what Check would for prices under which the messages pay so much.
func (c *Checker) Priced(prices []int32, paid int) schedule.Bound {
	return c.priced(prices, paid).bound(schedule.Proof{Argument: schedule.ByPrices, Prices: prices})
}

func (c *Checker) priced(prices []int32, paid int) claim {
	income := c.Income(prices)
	held := new(big.Int).Mul(big.NewInt(int64(paid)), big.NewInt(int64(c.Flits())))
	steps, rest := new(big.Int).QuoRem(held, big.NewInt(int64(income)), new(big.Int))
	shown := claim{int(steps.Int64()) + rest.Sign(), c.pricesReason(prices, paid, income)}
	// Beyond this income the sums over a ramp could overflow.
	const maxRampIncome = 1 << 44
	if c.Machine.Timing.Drain && income < maxRampIncome {
		spare := (income - int(rest.Int64())) % income
		if period, short := c.drained(prices, shown.steps, income, spare); period > shown.steps {
			shown = claim{period, fmt.Sprintf("%s, less %d in all while the network fills and drains", shown.reason, short)}
		}
	}
	return shown
}

func (c *Checker) pricesReason(prices []int32, paid, income int) string {
	messages := c.cargo(c.Pattern.Len())
	if slices.Equal(prices, c.HopPrices()) {
		return fmt.Sprintf("%s must make %s in all, and the network has room for %d a step", messages, units.Count(paid, "hop"), income)
	}
	if slices.Max(prices) > 1 {
		return fmt.Sprintf("with the proof's tolls on %s, %s must pay %d even on their cheapest routes, and a step collects at most %d",
			c.scarce(prices), messages, paid, income)
	}
	return fmt.Sprintf("%s must use %s %s in all, and it has room for %d a step", messages, c.scarce(prices), units.Count(paid, "time"), income)
}

// scarce names the resources that have a price.
func (c *Checker) scarce(prices []int32) string {
	priced, last := 0, 0
	for resource, price := range prices {
		if price > 0 {
			priced, last = priced+1, resource
		}
	}
	switch {
	case priced == 1:
		return c.Machine.ResourceName(last)
	case last < len(c.Usable):
		return "a set of " + units.Count(priced, "channel")
	}
	return "a set of " + units.Count(priced, "resource")
}

// HopPrices returns the prices under which every hop costs 1.
func (c *Checker) HopPrices() []int32 {
	m := c.Machine
	prices := make([]int32, m.Resources())
	for channel := range c.Usable {
		prices[channel] = 1
	}
	for i, limit := range m.Limits {
		if limit.Name == "" {
			prices[len(c.Usable)+i], prices[limit.Channels[0]], prices[limit.Channels[1]] = 1, 0, 0
		}
	}
	return prices
}

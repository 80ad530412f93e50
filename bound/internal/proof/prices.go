package proof

import (
	"errors"
	"fmt"
	"math/big"
	"slices"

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
	if !c.Pattern.Kind.Personalised() {
		return claim{}, errors.New("prices apply to personalised messages")
	}
	t := c.newTariff(proof.Prices)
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
		return fmt.Sprintf("%s must make %s in all, and the network has room for %d a step", messages, count(paid, "hop"), income)
	}
	priced, what := 0, "channel"
	for resource, price := range prices {
		if price == 0 {
			continue
		}
		if priced++; resource >= len(c.Usable) {
			what = "resource"
		}
	}
	if slices.Max(prices) > 1 {
		return fmt.Sprintf("with the proof's tolls on %s, %s must pay %d even on their cheapest routes, and a step collects at most %d",
			count(priced, what), messages, paid, income)
	}
	scarce := "a set of " + count(priced, what)
	if priced == 1 {
		scarce = c.Machine.ResourceName(slices.Index(prices, 1))
	}
	return fmt.Sprintf("%s must use %s %s in all, and it has room for %d a step", messages, scarce, count(paid, "time"), income)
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

//! Prices a day's orders. It has three wastes, which docs/tutorial.md finds and removes.

use std::collections::HashMap;

#[derive(Clone)]
struct Customer {
    discount: u64,
    addresses: Vec<String>,
}

struct Shop {
    price_list: String,
    prices: HashMap<u64, u64>,
    customers: Vec<Customer>,
    /// Sorted.
    suspended: Vec<u64>,
}

fn parse_prices(text: &str) -> HashMap<u64, u64> {
    let mut prices = HashMap::new();
    for line in text.lines() {
        let (item, cents) = line.split_once(',').expect("two columns");
        let item = item.trim().parse().expect("an item number");
        let cents = cents.trim().parse().expect("a price");
        prices.insert(item, cents);
    }
    prices
}

impl Shop {
    fn open() -> Shop {
        let price_list: String = (0..ITEMS).map(|item| format!("{item}, {}\n", 100 + 7 * item)).collect();
        let addresses = |number| (0..ADDRESSES).map(|door| format!("{door} Quay {number}")).collect();
        Shop {
            prices: parse_prices(&price_list),
            price_list,
            customers: (0..50).map(|n| Customer { discount: n % 20, addresses: addresses(n) }).collect(),
            suspended: (0..SUSPENDED).map(|number| 7 * number).collect(),
        }
    }

    fn price(&self, item: u64) -> u64 {
        let prices = parse_prices(&self.price_list);
        prices[&item]
    }

    fn discounted(&self, cents: u64, customer: u64) -> u64 {
        let customer = self.customers[customer as usize % self.customers.len()].clone();
        cents * (100 - customer.discount) / 100 + customer.addresses[0].len() as u64
    }

    fn is_suspended(&self, account: u64) -> bool {
        self.suspended.contains(&account)
    }

    fn invoice(&self, order: u64) -> u64 {
        if self.is_suspended(order) {
            return 0;
        }
        let cents = self.price(order % self.prices.len() as u64);
        signature(self.discounted(cents, order))
    }
}

/// The work that has to be done.
fn signature(cents: u64) -> u64 {
    let mut state = cents;
    for round in 0..ROUNDS {
        state = (state ^ state >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) ^ round;
    }
    state
}

const ITEMS: u64 = 100;
const ADDRESSES: u64 = 200;
const SUSPENDED: u64 = 15_000;
const ROUNDS: u64 = 1_400;

fn main() {
    let orders = std::env::args().nth(1).and_then(|orders| orders.parse().ok()).unwrap_or(600_000);
    let shop = Shop::open();
    let mut checksum = 0;
    for order in 0..orders {
        checksum ^= shop.invoice(order);
    }
    println!("{orders} invoices, checksum {checksum:x}");
}

"""Writes the sample shop's data into this folder. All of it is made up, and the same on every run.

    python3 sample-data/generate.py

Each planted fault is marked "Fault:" below. The Parquet file needs pyarrow; the rest needs only Python.
"""

import csv
import importlib
import random
from dataclasses import asdict, dataclass, replace
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

FOLDER = Path(__file__).parent
OPENED = datetime.fromisoformat("2025-01-06")
ORDERS_FROM = datetime.fromisoformat("2025-09-01")
NEW_FORM = datetime.fromisoformat("2025-11-03")
EXPORTED = datetime.fromisoformat("2025-12-01")
LOST_DAY = date(2025, 10, 26)
VISITS_FROM = date(2025, 5, 1)
APP_RELEASE = date(2025, 6, 17)
CENT = Decimal("0.01")

GIVEN_NAMES = (
    "Ada,Amir,Anna,Ben,Chloé,Dara,Elif,Emil,Farah,Finn,Grace,Hugo,Inès,Isla,Jonas,Kai,Lena,Liam,Maya,Mei,"
    "Noah,Nora,Omar,Priya,Rosa,Sam,Sofia,Theo,Yusuf,Zoë"
)
FAMILY_NAMES = (
    "Adeyemi,Bakker,Becker,Brown,Chen,Costa,Dubois,Evans,Fischer,García,Haddad,Ito,Jansen,Kaya,Kowalski,"
    "Larsen,Martin,Müller,Nguyen,Novak,O'Brien,Patel,Rossi,Silva,Smith,Walsh"
)
COUNTRIES = {"US": 34, "GB": 24, "DE": 16, "FR": 12, "NL": 8, "CA": 6}
GOODS = {
    "kitchen": {"Kettle": 42, "Skillet": 36, "Teapot": 28, "Knife": 48, "Mug": 12},
    "garden": {"Trowel": 14, "Planter": 26, "Watering can": 22, "Lantern": 34, "Bench": 140},
    "office": {"Notebook": 9, "Desk lamp": 54, "Pen set": 18, "Tray": 16, "Stool": 88},
    "textiles": {"Blanket": 64, "Cushion": 24, "Apron": 21, "Towel": 15, "Rug": 120},
}
STYLES = ["Alder", "Brook", "Cove", "Dune", "Ember", "Fjord"]

T = TypeVar("T")


class Dice:
    """Everything comes from random(), the one method whose sequence Python promises to keep."""

    def __init__(self, seed: int) -> None:
        self.fraction = random.Random(seed).random

    def chance(self, probability: float) -> bool:
        return self.fraction() < probability

    def between(self, low: int, high: int) -> int:
        return low + int(self.fraction() * (high - low + 1))

    def pick(self, choices: list[T]) -> T:
        return choices[self.between(0, len(choices) - 1)]

    def weighted(self, weights: dict[T, int]) -> T:
        return self.pick([choice for choice, weight in weights.items() for _ in range(weight)])

    def moments(self, count: int, start: datetime, end: datetime) -> list[datetime]:
        days = (end - start).days
        offsets = (timedelta(self.between(0, days - 1), self.between(6 * 3600, 23 * 3600)) for _ in range(count))
        return sorted(start + offset for offset in offsets)


@dataclass
class Customer:
    customer_id: int
    name: str
    email: str | None
    phone: str | None
    country: str
    source: str
    tier: str
    newsletter: str | None
    signed_up: date


@dataclass
class Product:
    sku: str
    name: str
    category: str
    supplier: str
    price: Decimal
    weight_kg: Decimal
    price_checked: date


@dataclass
class Order:
    order_id: int
    customer_id: int
    placed_at: datetime
    channel: str
    status: str
    sku: str
    quantity: int
    subtotal: Decimal
    coupon: str | None
    discount: Decimal
    total: Decimal
    carrier: str | None
    tracking: str | None


@dataclass
class Payment:
    payment_id: int
    order_id: int
    paid_at: datetime
    method: str
    gateway: str
    amount: Decimal
    reference: str


@dataclass
class Visit:
    visit_id: int
    day: date
    device: str
    country: str | None
    pages: int
    seconds: int


def make_customers(dice: Dice) -> list[Customer]:
    customers = []
    for number, moment in enumerate(dice.moments(1200, OPENED, EXPORTED), start=1001):
        given, family = dice.pick(GIVEN_NAMES.split(",")), dice.pick(FAMILY_NAMES.split(","))
        mailbox = f"{given}.{family}{number % 1000}".lower().translate(str.maketrans("éèëíü", "eeeiu", "'"))
        contact = dice.weighted({"both": 62, "email": 30, "phone": 8})
        customer = Customer(
            customer_id=number,
            name=f"{given} {family}",
            email=None if contact == "phone" else f"{mailbox}@example.com",
            phone=None if contact == "email" else f"{dice.between(201, 989)}-555-01{dice.between(0, 99):02}",
            country=dice.weighted(COUNTRIES),
            source=dice.weighted({"web": 52, "app": 29, "partner": 11, "kiosk": 8}),
            tier=dice.weighted({"basic": 70, "plus": 24, "pro": 6}),
            newsletter=dice.weighted({"yes": 2, "no": 3}),
            signed_up=moment.date(),
        )
        # Fault: the kiosks' form loses contact details.
        if dice.chance(0.4 if customer.source == "kiosk" else 0.003):
            customer.email = customer.phone = None
        # Fault: the partner's feed writes UK for GB.
        if customer.source == "partner" and customer.country == "GB":
            customer.country = "UK"
        # Fault: the new sign-up form often fails to save the newsletter answer.
        if moment >= NEW_FORM and dice.chance(0.8):
            customer.newsletter = None
        # Typing slips, with no cause in common, and few enough to be tolerated.
        if customer.email and dice.chance(0.006):
            customer.email = customer.email.replace(".com", ",com")
        customers.append(customer)
    return customers


def make_products(dice: Dice) -> list[Product]:
    products: list[Product] = []
    for category, goods in GOODS.items():
        for good, usual_price in goods.items():
            for style in STYLES:
                product = Product(
                    sku=f"{category[:3].upper()}-{len(products) + 101:04}",
                    name=f"{style} {good.lower()}",
                    category=category,
                    supplier=dice.weighted({"Hearthway": 8, "Oakline": 6, "Millbrook": 4, "Tern & Co": 2}),
                    price=usual_price * dice.between(80, 130) // 100 + Decimal("0.95"),
                    weight_kg=usual_price * dice.between(2, 7) * CENT,
                    price_checked=date(2025, 2, 1) + timedelta(dice.between(0, 40)),
                )
                # Fault: one supplier's catalogue gives weights in grams.
                if product.supplier == "Tern & Co":
                    product.weight_kg = (product.weight_kg * 1000).quantize(CENT)
                products.append(product)
    return products


def make_orders(dice: Dice, customers: list[Customer], products: list[Product]) -> list[Order]:
    orders = []
    for number, moment in enumerate(dice.moments(3000, ORDERS_FROM, EXPORTED), start=50001):
        product, quantity = dice.pick(products), dice.weighted({1: 70, 2: 20, 3: 7, 4: 3})
        coupons: dict[str | None, int] = {None: 82, "WELCOME10": 10, "FRIEND20": 5, "AUTUMN15": 3}
        coupon = dice.weighted(coupons)
        subtotal = product.price * quantity
        discount = (subtotal * int(coupon[-2:] if coupon else 0) * CENT).quantize(CENT)
        age = (EXPORTED - moment).days
        status = "paid" if age < 2 else "shipped" if age < 6 else dice.weighted({"delivered": 95, "returned": 5})
        status = "cancelled" if dice.chance(0.04) else status
        has_left = status not in ("paid", "cancelled")
        carrier = dice.weighted({"parcelly": 45, "northpost": 35, "swiftbox": 20})
        order = Order(
            order_id=number,
            customer_id=dice.pick([each.customer_id for each in customers if each.signed_up <= moment.date()]),
            placed_at=moment,
            channel=dice.weighted({"web": 55, "app": 33, "marketplace": 12}),
            status=status,
            sku=product.sku,
            quantity=quantity,
            subtotal=subtotal,
            coupon=coupon,
            discount=discount,
            total=subtotal - discount,
            carrier=carrier if has_left else None,
            tracking=f"{carrier[:2].upper()}{dice.between(10**8, 10**9 - 1)}" if has_left else None,
        )
        # Fault: the marketplace sends its own ids for guests.
        if order.channel == "marketplace" and dice.chance(0.07):
            order.customer_id = dice.between(900_000, 999_999)
        # Fault: one coupon is taken off twice.
        if coupon == "AUTUMN15":
            order.total -= discount
        # Fault: one carrier stopped sending tracking numbers.
        if carrier == "swiftbox" and moment >= datetime.fromisoformat("2025-11-10"):
            order.tracking = None
        orders.append(order)
    return orders


def make_payments(dice: Dice, orders: list[Order]) -> list[Payment]:
    payments: list[Payment] = []
    for order in orders:
        if order.status == "cancelled":
            continue
        payment = Payment(
            payment_id=700_001 + len(payments),
            order_id=order.order_id,
            paid_at=order.placed_at + timedelta(seconds=dice.between(5, 240)),
            method=dice.weighted({"card": 68, "wallet": 22, "transfer": 10}),
            gateway=dice.weighted({"tillpoint": 60, "coinlane": 25, "paybridge": 15}),
            amount=order.total,
            reference=f"ch_{dice.between(16**9, 16**10 - 1):x}",
        )
        payments.append(payment)
        # Fault: one gateway charges again when its answer is slow.
        if payment.gateway == "paybridge" and dice.chance(0.04):
            retried_at = payment.paid_at + timedelta(seconds=30)
            payments.append(replace(payment, payment_id=payment.payment_id + 1, paid_at=retried_at))
    return payments


def make_visits(dice: Dice) -> list[Visit]:
    visits: list[Visit] = []
    for day in (VISITS_FROM + timedelta(offset) for offset in range(56)):
        for _ in range(dice.between(110, 125) if day.weekday() < 5 else dice.between(70, 82)):
            pages = dice.weighted({1: 40, 2: 25, 3: 15, 5: 12, 8: 8})
            device = dice.weighted({"desktop": 42, "android": 33, "ios": 25})
            visit = Visit(len(visits) + 1, day, device, dice.weighted(COUNTRIES), pages, pages * dice.between(10, 70))
            # Some visitors hide where they are. Fault: for one day, a release of one app sent no country at all.
            if dice.chance(0.01) or (day == APP_RELEASE and device == "android"):
                visit.country = None
            visits.append(visit)
    return visits


def write_csv(name: str, rows: list[dict[str, Any]]) -> None:
    with (FOLDER / name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def write_warehouse_copy(orders: list[Order]) -> None:
    arrow, parquet = importlib.import_module("pyarrow"), importlib.import_module("pyarrow.parquet")
    types = {
        "order_id": arrow.int64(),
        "customer_id": arrow.int64(),
        "placed_at": arrow.timestamp("us"),
        "status": arrow.string(),
        "sku": arrow.string(),
        "total": arrow.decimal128(10, 2),
    }
    # Fault: the nightly load skipped the day on which the clocks went back.
    loaded = [asdict(order) for order in orders if order.placed_at.date() != LOST_DAY]
    table = arrow.Table.from_pylist(loaded, arrow.schema(types))
    parquet.write_table(table, FOLDER / "warehouse_orders.parquet", compression="zstd", store_schema=False)


def main() -> None:
    customers, products = make_customers(Dice(1)), make_products(Dice(2))
    orders = make_orders(Dice(3), customers, products)
    write_csv("customers.csv", [asdict(customer) for customer in customers])
    write_csv("products.csv", [asdict(product) for product in products])
    write_csv("orders.csv", [asdict(order) for order in orders])
    write_csv("payments.csv", [asdict(payment) for payment in make_payments(Dice(4), orders)])
    write_csv("visits.csv", [asdict(visit) for visit in make_visits(Dice(5))])
    write_warehouse_copy(orders)


if __name__ == "__main__":
    main()

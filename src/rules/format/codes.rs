//! The codes that standards assign, as patterns.

/// ISO 3166-1 alpha-2, by first letter.
pub const COUNTRIES: &str = "A[DEFGILMOQRSTUWXZ]|B[ABDEFGHIJLMNOQRSTVWYZ]|C[ACDFGHIKLMNORUVWXYZ]|D[EJKMOZ]|E[CEGHRST]|\
    F[IJKMOR]|G[ABDEFGHILMNPQRSTUWY]|H[KMNRTU]|I[DELMNOQRST]|J[EMOP]|K[EGHIMNPRWYZ]|L[ABCIKRSTUVY]|\
    M[ACDEFGHKLMNOPQRSTUVWXYZ]|N[ACEFGILOPRUZ]|OM|P[AEFGHKLMNRSTWY]|QA|R[EOSUW]|S[ABCDEGHIJKLMNORSTVXYZ]|\
    T[CDFGHJKLMNORTVWZ]|U[AGMSYZ]|V[ACEGINU]|W[FS]|Y[ET]|Z[AMW]";

/// ISO 4217, with funds and metals, and with the currencies withdrawn since 2020.
pub const CURRENCIES: &str = "AED|AFN|ALL|AMD|ANG|AOA|ARS|AUD|AWG|AZN|BAM|BBD|BDT|BGN|BHD|BIF|BMD|BND|BOB|BOV|BRL|BSD|\
    BTN|BWP|BYN|BZD|CAD|CDF|CHE|CHF|CHW|CLF|CLP|CNY|COP|COU|CRC|CUC|CUP|CVE|CZK|DJF|DKK|DOP|DZD|EGP|ERN|ETB|EUR|FJD|FKP|\
    GBP|GEL|GHS|GIP|GMD|GNF|GTQ|GYD|HKD|HNL|HRK|HTG|HUF|IDR|ILS|INR|IQD|IRR|ISK|JMD|JOD|JPY|KES|KGS|KHR|KMF|KPW|KRW|KWD|\
    KYD|KZT|LAK|LBP|LKR|LRD|LSL|LYD|MAD|MDL|MGA|MKD|MMK|MNT|MOP|MRU|MUR|MVR|MWK|MXN|MXV|MYR|MZN|NAD|NGN|NIO|NOK|NPR|NZD|\
    OMR|PAB|PEN|PGK|PHP|PKR|PLN|PYG|QAR|RON|RSD|RUB|RWF|SAR|SBD|SCR|SDG|SEK|SGD|SHP|SLE|SLL|SOS|SRD|SSP|STN|SVC|SYP|SZL|\
    THB|TJS|TMT|TND|TOP|TRY|TTD|TWD|TZS|UAH|UGX|USD|USN|UYI|UYU|UYW|UZS|VED|VES|VND|VUV|WST|XAF|XAG|XAU|XBA|XBB|XBC|XBD|\
    XCD|XCG|XDR|XOF|XPD|XPF|XPT|XSU|XTS|XUA|XXX|YER|ZAR|ZMW|ZWG|ZWL";

const IBAN_LENGTHS: [(usize, &str); 18] = [
    (15, "NO"),
    (16, "BE"),
    (18, "DK|FI|FK|FO|GL|NL|SD"),
    (19, "MK|SI"),
    (20, "AT|BA|EE|KZ|LT|LU|MN|XK"),
    (21, "CH|HR|LI|LV"),
    (22, "BG|BH|CR|DE|GB|GE|IE|ME|RS|VA"),
    (23, "AE|GI|IL|IQ|OM|SO|TL"),
    (24, "AD|CZ|ES|MD|PK|RO|SA|SE|SK|TN|VG"),
    (25, "LY|PT|ST"),
    (26, "IS|TR"),
    (27, "BI|DJ|FR|GR|IT|MC|MR|SM"),
    (28, "AL|AZ|BY|CY|DO|GT|HN|HU|LB|NI|PL|SV"),
    (29, "BR|EG|PS|QA|UA"),
    (30, "JO|KW|MU|YE"),
    (31, "MT|SC"),
    (32, "LC"),
    (33, "RU"),
];

/// Those of the countries whose length is known. Inside other text it says where one ends, since a word may follow.
pub fn ibans_by_length() -> String {
    IBAN_LENGTHS
        .map(|(length, countries)| format!("(?:{countries})[0-9]{{2}}(?: ?[A-Z0-9]){{{}}}", length - 4))
        .join("|")
}

/// The check digits let one wrong text in 97 through, so the country and the length count too. Some banks issue IBANs
/// for countries that have not registered a length.
pub fn iban_shapes() -> String {
    let has_length = |code: &str| IBAN_LENGTHS.iter().any(|(_, countries)| countries.split('|').any(|own| own == code));
    let unregistered = COUNTRIES.split('|').flat_map(|codes| {
        let (first, seconds) = codes.split_at(1);
        seconds.chars().filter(char::is_ascii_uppercase).map(move |second| format!("{first}{second}"))
    });
    format!("{}|(?:{}).+", ibans_by_length(), Vec::from_iter(unregistered.filter(|code| !has_length(code))).join("|"))
}

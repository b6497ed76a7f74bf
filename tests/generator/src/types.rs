//! The static types that the generator keeps to, so that a program runs on instead of panicking at once.

/// What the generator knows of a value. Pit itself has no static types.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    Whole,
    Number,
    Logical,
    Text,
    /// Null, or a value of a type that does not mention `Any`, so that containers cannot nest without end.
    Any,
    Array(Box<Type>),
    /// A record with arbitrary keys and one type of value.
    Table(Box<Type>),
    /// A record with the fields of this entry of [`Palette::shapes`].
    Record(usize),
    /// A function with this entry of [`Palette::signatures`].
    Function(usize),
}

impl Type {
    pub(crate) fn is_numeric(&self) -> bool {
        matches!(self, Type::Whole | Type::Number)
    }

    pub(crate) fn is_scalar(&self) -> bool {
        self.is_numeric() || matches!(self, Type::Logical | Type::Text)
    }

    pub(crate) fn is_container(&self) -> bool {
        matches!(self, Type::Array(_) | Type::Table(_) | Type::Record(_))
    }

    /// Whether a value of type `other` may stand where this type is wanted.
    pub(crate) fn admits(&self, other: &Type) -> bool {
        self == other || (*self == Type::Number && *other == Type::Whole) || (*self == Type::Any && other.is_scalar())
    }
}

#[derive(Clone)]
pub(crate) struct Field {
    pub key: &'static str,
    pub ty: Type,
    /// An optional field may be absent from a literal, and may be deleted.
    pub optional: bool,
}

#[derive(Clone)]
pub(crate) struct Signature {
    pub parameters: Vec<Type>,
    pub result: Type,
    /// Roughly the most statements that a call runs. A function calls only cheaper ones, so every call ends,
    /// wherever function values are stored or passed.
    pub cost: u32,
}

/// The few types that one program uses. They are few so that values from different places meet.
#[derive(Default)]
pub(crate) struct Palette {
    pub types: Vec<Type>,
    pub shapes: Vec<Vec<Field>>,
    pub signatures: Vec<Signature>,
}

/// Shared by all shapes, so that one key holds different types in different records.
const KEYS: [&str; 9] = ["x", "y", "id", "size", "name", "item", "weight", "payload", "a_longer_key"];
const SIGNATURE_COSTS: [u32; 5] = [8, 40, 160, 500, 1200];

impl Palette {
    /// Each new type is built from earlier ones, so only a shape's optional `next` field is recursive.
    pub(crate) fn random(rng: &mut fastrand::Rng) -> Palette {
        let mut palette = Palette { types: vec![Type::Whole; 2], ..Palette::default() };
        for scalar in [Type::Whole, Type::Number, Type::Number, Type::Text, Type::Text, Type::Logical, Type::Any] {
            if rng.bool() {
                palette.types.push(scalar);
            }
        }
        for (round, cost) in SIGNATURE_COSTS.into_iter().enumerate() {
            if round == 0 || rng.u8(..3) == 0 {
                palette.types.push(Type::Array(Box::new(palette.pick(rng))));
            }
            if round == 0 || rng.u8(..4) == 0 {
                palette.add_shape(rng);
            }
            if rng.u8(..8) == 0 {
                palette.types.push(Type::Table(Box::new(palette.pick(rng))));
            }
            palette.add_signature(rng, cost);
        }
        palette
    }

    pub(crate) fn pick(&self, rng: &mut fastrand::Rng) -> Type {
        self.types[rng.usize(..self.types.len())].clone()
    }

    fn add_shape(&mut self, rng: &mut fastrand::Rng) {
        let record = Type::Record(self.shapes.len());
        let mut keys = KEYS;
        rng.shuffle(&mut keys);
        let mut fields: Vec<Field> = keys[..rng.usize(1..=4)]
            .iter()
            .map(|key| Field { key, ty: self.pick(rng), optional: rng.u8(..5) == 0 })
            .collect();
        if rng.u8(..4) == 0 {
            fields.push(Field { key: "next", ty: record.clone(), optional: true });
        }
        self.shapes.push(fields);
        self.types.push(record);
    }

    fn add_signature(&mut self, rng: &mut fastrand::Rng, cost: u32) {
        let function = Type::Function(self.signatures.len());
        let parameters = (0..rng.usize(..=2) + rng.usize(..=2)).map(|_| self.pick(rng)).collect();
        self.signatures.push(Signature { parameters, result: self.pick(rng), cost });
        // Only cheap functions become data: nothing could afford to call the others.
        if cost <= SIGNATURE_COSTS[1] && rng.bool() {
            if rng.bool() {
                self.types.push(Type::Array(Box::new(function.clone())));
            }
            self.types.push(function);
        }
    }

    /// Whether `test` holds for this type or for one that it contains.
    pub(crate) fn mentions(&self, ty: &Type, test: fn(&Type) -> bool) -> bool {
        test(ty)
            || match ty {
                Type::Array(element) | Type::Table(element) => self.mentions(element, test),
                Type::Record(shape) => self.shapes[*shape].iter().any(|f| f.ty != *ty && self.mentions(&f.ty, test)),
                _ => false,
            }
    }
}

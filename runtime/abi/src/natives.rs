//! The runtime functions that take and give values, with what the linker may assume of each.
//!
//! The optimizer believes this table, so a wrong row is a miscompile. Unless a row says otherwise, a native only reads
//! its arguments, and gives nothing that it found inside them but texts and other values without parts.

use crate::Kinds;

/// What a native can give.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Gives {
    /// A value of these kinds, which include no array, record or function. With no kinds, it never returns.
    Plain(Kinds),
    /// A whole number within these bounds, made by `Value::integer` or `Value::number`; or a plain value.
    Whole(f64, f64, Kinds),
    /// A number that is seldom whole, or a plain value.
    Fraction(Kinds),
    /// A new mutable array of plain values of the first kinds; or a plain value of the second.
    Array(Kinds, Kinds),
    /// A new mutable array of whole numbers from zero to [`rows::LONGEST`]; or a plain value.
    Indexes(Kinds),
    /// New mutable arrays and records, nested in any way, of null, logicals, numbers and texts; or one of those.
    Data,
    /// Anything that the runtime made, or that a native with [`Effects::KEEPS`] was given.
    Unknown,
    /// The analysis has a rule of its own for this native, or only the engines call it.
    Special,
}

/// What a native can do besides giving a result.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Effects(pub u8);

impl Effects {
    pub const NONE: Self = Self(0);
    pub const PANICS: Self = Self(1);
    /// It allocates in the actor's heap, so objects may move before it returns.
    pub const ALLOCATES: Self = Self(2);
    /// It reads or changes something besides arrays and records: a blob, a file, the clock, another actor.
    pub const OBSERVES: Self = Self(4);
    /// It holds on to an argument, to call it or hand it back later.
    pub const KEEPS: Self = Self(8);
    /// It changes an array or a record. Only natives that give [`Gives::Special`] may.
    pub const WRITES: Self = Self(16);

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::NONE }
    }

    pub const fn has(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// Expands `$callback! { Variant module::name(parameters) -> gives, [effects]; ... }` with every native.
///
/// The runtime has each as `natives::module::name(&mut Actor, Value...) -> Result<Value, Fault>`, an image links it as
/// `pit_name`, and the prelude and core modules call it as `__name(...)`. A native takes at most five values.
#[macro_export]
macro_rules! for_each_native {
    ($callback:ident) => {
        $callback! {
            // The whole meaning of each opcode, for the interpreter and for the slow paths of generated code.
            Add operators::add(left, right) -> Special, [PANICS, ALLOCATES];
            Subtract operators::subtract(left, right) -> Special, [PANICS];
            Multiply operators::multiply(left, right) -> Special, [PANICS];
            Divide operators::divide(left, right) -> Special, [PANICS];
            FloorDivide operators::floor_divide(left, right) -> Special, [];
            Modulo operators::modulo(left, right) -> Special, [PANICS];
            Power operators::power(left, right) -> Special, [PANICS];
            Negate operators::negate(operand) -> Special, [PANICS];
            Plus operators::plus(operand) -> Special, [PANICS];
            Floor operators::floor(operand) -> Special, [];
            Abs operators::abs(operand) -> Special, [];
            Min operators::min(left, right) -> Special, [];
            Max operators::max(left, right) -> Special, [];
            Join operators::join(left, right) -> Special, [PANICS, ALLOCATES];
            JoinSpaced operators::join_spaced(left, right) -> Special, [PANICS, ALLOCATES];
            Equal operators::equal(left, right) -> Special, [];
            Less operators::less(left, right) -> Special, [PANICS];
            LessEqual operators::less_equal(left, right) -> Special, [PANICS];
            Greater operators::greater(left, right) -> Special, [PANICS];
            GreaterEqual operators::greater_equal(left, right) -> Special, [PANICS];
            Display operators::display(value) -> Plain(TEXT), [ALLOCATES];
            In access::has(key, container) -> Special, [];
            Get access::get(container, key) -> Special, [PANICS];
            // `get` for a container that is no text, or a key that is no number.
            Field access::field(container, key) -> Special, [PANICS];
            Set access::set(container, key, value) -> Special, [PANICS, ALLOCATES, WRITES];
            Delete access::delete(container, key) -> Special, [PANICS, WRITES];
            Push access::push(array, value) -> Special, [PANICS, ALLOCATES, WRITES];
            Pop access::pop(array) -> Special, [PANICS, WRITES];
            // `length` of anything but a record.
            Length access::length(value) -> Special, [OBSERVES];
            // Panics with `cannot call TYPE`.
            CannotCall access::cannot_call(callee) -> Special, [PANICS];
            // Panics if a module's result is null, and otherwise stones it and gives it.
            FinishModule access::finish_module(result) -> Special, [PANICS, WRITES];

            // How the prelude fills the arrays and records that it makes. Every `target` is mutable.
            // Appends `count` copies of `value`.
            Fill containers::fill(target, count, value) -> Special, [ALLOCATES, WRITES];
            // Appends a valid range of the array `source`.
            Extend containers::extend(target, source, from, to) -> Special, [ALLOCATES, WRITES];
            // Stores every own field of the record `source`.
            CopyFields containers::copy_fields(target, source) -> Special, [ALLOCATES, WRITES];
            // A record's own field under a text key, or null.
            OwnField containers::own_field(record, key) -> Special, [];
            // The prototype of a record; null if it has none or is no record.
            Prototype containers::prototype(value) -> Special, [];
            // Freezes the value deeply, and gives it.
            Stone containers::stone(value) -> Special, [WRITES];
            IsStone containers::is_stone(value) -> Plain(LOGICAL), [];
            // A record's own keys, sorted.
            Keys containers::keys(record) -> Array(TEXT, NONE), [ALLOCATES];
            // Whether the value is a function of exactly two parameters that is not built in.
            FindNumber containers::find_number(array, number, from) -> Whole(0.0, LONGEST, NULL), [];
            IsProxy containers::is_proxy(value) -> Plain(LOGICAL), [];
            // Panics with the given text.
            Panic containers::panic(message) -> Plain(NONE), [PANICS];
            // For a handler that only cleans up. The first comes before the call that it guards, and the second takes
            // the place of `disrupt`, so that the trace is still that of the original disruption.
            KeepTraces containers::keep_traces() -> Plain(NULL), [OBSERVES];
            ResumeDisruption containers::resume_disruption() -> Plain(NONE), [PANICS];
            // The calls and notes of the last disruption since `keep_traces`.
            KeptTrace containers::kept_trace() -> Plain(TEXT), [ALLOCATES, OBSERVES];
            // Adds one to a counter of `pit test --coverage`.
            CountLine coverage::count_line(counter) -> Plain(NULL), [OBSERVES];

            // Output and actors.
            // Writes the elements of an array as one line.
            Print printing::print(values) -> Plain(NULL), [OBSERVES];
            // The same for texts alone, so that an image need not be able to display every kind of value.
            PrintTexts printing::print_texts(texts) -> Plain(NULL), [OBSERVES];
            // The same to stderr, after a label and a colon.
            Log printing::log(label, values) -> Plain(NULL), [OBSERVES];
            // Always the same stone array. In a program that cannot reach `start`, it holds only texts.
            Arguments actors::arguments() -> Unknown, [];
            OwnAddress actors::own_address() -> Plain(ACTOR), [ALLOCATES];
            Overling actors::overling() -> Plain(ACTOR.or(NULL)), [ALLOCATES];
            // A function that these keep is called with at most two values that the runtime made. A message and a
            // program's arguments are only copied.
            Receiver actors::receiver(function) -> Plain(NULL), [PANICS, OBSERVES, KEEPS];
            Send actors::send(to, message, callback) -> Plain(NULL), [PANICS, ALLOCATES, OBSERVES, KEEPS];
            Start actors::start(callback, program, arguments) -> Plain(NULL), [PANICS, ALLOCATES, OBSERVES, KEEPS];
            Clock actors::clock(function) -> Plain(NULL), [PANICS, ALLOCATES, OBSERVES, KEEPS];
            Unneeded actors::unneeded(function, seconds) -> Plain(NULL), [PANICS, ALLOCATES, OBSERVES, KEEPS];
            Delay actors::delay(function, seconds) -> Plain(NUMBER), [PANICS, ALLOCATES, OBSERVES, KEEPS];
            CancelDelay actors::cancel_delay(timer) -> Plain(NULL), [OBSERVES];
            StopSelf actors::stop_self() -> Plain(NULL), [OBSERVES];
            Stop actors::stop(other) -> Plain(NULL), [PANICS, OBSERVES];
            Couple actors::couple(other) -> Plain(NULL), [PANICS, OBSERVES];

            // Around a call of C. The analysis narrows the results of `c_integer` and `c_load` to their types.
            CBegin c::c_begin() -> Plain(NULL), [OBSERVES];
            CSlot c::c_slot(index) -> Whole(0.0, ADDRESS, NONE), [OBSERVES];
            CRefuse c::c_refuse(value, complaint) -> Plain(NONE), [PANICS];
            CInteger c::c_integer(value, ty, complaint) -> Whole(i64::MIN as f64, u64::MAX as f64, NONE), [PANICS];
            CBlobSize c::c_blob_size(value, is_written, complaint) -> Whole(0.0, LONGEST, NONE), [PANICS, OBSERVES];
            CCopyText c::c_copy_text(slot, source, complaint) -> Whole(0.0, ADDRESS, NONE), [PANICS, OBSERVES];
            CCopyBlob c::c_copy_blob(slot, source) -> Whole(0.0, ADDRESS, NONE), [OBSERVES];
            CCopiedSize c::c_copied_size(slot) -> Whole(0.0, ADDRESS, NONE), [OBSERVES];
            CReserve c::c_reserve(slot, size, complaint) -> Whole(0.0, ADDRESS, NONE), [PANICS, OBSERVES];
            CStore c::c_store(slot, ty, number) -> Plain(NULL), [OBSERVES];
            CLoad c::c_load(slot, ty) -> Plain(NUMBER.or(NULL)), [OBSERVES];
            CClearErrno c::c_clear_errno() -> Plain(NULL), [OBSERVES];
            CErrno c::c_errno() -> Whole(i32::MIN as f64, i32::MAX as f64, NONE), [OBSERVES];
            CText c::c_text(address, size, room) -> Plain(TEXT.or(NULL)), [PANICS, ALLOCATES, OBSERVES];
            CBlob c::c_blob(address, size, room) -> Plain(BLOB.or(NULL)), [PANICS, ALLOCATES, OBSERVES];
            CHandle c::c_handle(address, ty, destructor) -> Plain(BLOB.or(NULL)), [PANICS, ALLOCATES, OBSERVES];
            CCheckHandle c::c_check_handle(value, ty, complaint) -> Plain(NULL), [PANICS, OBSERVES];
            CCheckOwned c::c_check_owned(handle, complaint) -> Plain(NULL), [PANICS, OBSERVES];
            CCheckDistinct c::c_check_distinct(handle, other, complaint) -> Plain(NULL), [PANICS];
            CKeepHandle c::c_keep_handle(keeper, kept) -> Plain(NULL), [OBSERVES];
            CNeeds c::c_needs(dependant, needed) -> Plain(NULL), [OBSERVES];
            CKeep c::c_keep(handle, slot) -> Plain(NULL), [OBSERVES];
            CFreeDependants c::c_free_dependants(handle) -> Plain(NULL), [OBSERVES];
            CForget c::c_forget(handle, heir) -> Plain(NULL), [OBSERVES];
            CTouch c::c_touch(handle) -> Plain(NULL), [OBSERVES];

            // Intrinsics and core modules. These first ones take any values, and give null or false for unsuitable ones.
            Sqrt math::sqrt(value) -> Fraction(NULL), [];
            Ceiling numbers::ceiling(value) -> Whole(f64::MIN, f64::MAX, NULL), [];
            Trunc numbers::trunc(value) -> Whole(f64::MIN, f64::MAX, NULL), [];
            Round numbers::round(value) -> Whole(f64::MIN, f64::MAX, NULL), [];
            Remainder numbers::remainder(left, right) -> Plain(NUMBER.or(NULL)), [];
            IsInteger numbers::is_integer(value) -> Plain(LOGICAL), [];
            Codepoint characters::codepoint(value) -> Whole(0.0, char::MAX as u32 as f64, NULL), [];
            Character characters::character(value) -> Plain(TEXT), [];
            IsDigit characters::is_digit(value) -> Plain(LOGICAL), [];
            IsLetter characters::is_letter(value) -> Plain(LOGICAL), [];
            IsLower characters::is_lower(value) -> Plain(LOGICAL), [];
            IsUpper characters::is_upper(value) -> Plain(LOGICAL), [];
            IsWhitespace characters::is_whitespace(value) -> Plain(LOGICAL), [];
            // A result that no number holds exactly is null too.
            FitAnd fit::fit_and(left, right) -> Whole(-FIT, FIT, NULL), [];
            FitOr fit::fit_or(left, right) -> Whole(-FIT, FIT, NULL), [];
            FitXor fit::fit_xor(left, right) -> Whole(-FIT, FIT, NULL), [];
            FitNot fit::fit_not(value) -> Whole(-FIT, FIT, NULL), [];
            FitLeft fit::fit_left(value, count) -> Whole(-FIT, FIT, NULL), [];
            FitRight fit::fit_right(value, count) -> Whole(-FIT, FIT, NULL), [];
            FitRightSigned fit::fit_right_signed(value, count) -> Whole(-FIT, FIT, NULL), [];
            FitRotate fit::fit_rotate(value, count) -> Whole(-FIT, FIT, NULL), [];
            FitMask fit::fit_mask(count) -> Whole(-FIT, FIT, NULL), [];
            FitOnes fit::fit_ones(value) -> Whole(0.0, 56.0, NULL), [];
            FitZeros fit::fit_zeros(value) -> Whole(0.0, 56.0, NULL), [];
            FitReverse fit::fit_reverse(value) -> Whole(-FIT, FIT, NULL), [];
            Random fit::random() -> Fraction(NONE), [OBSERVES];
            RandomFit fit::random_fit() -> Whole(-FIT, FIT, NONE), [OBSERVES];

            // The rest may trust the prelude or a core module to have checked their arguments.
            FloorAt numbers::floor_at(value, place) -> Fraction(NULL), [PANICS];
            CeilingAt numbers::ceiling_at(value, place) -> Fraction(NULL), [PANICS];
            TruncAt numbers::trunc_at(value, place) -> Fraction(NULL), [PANICS];
            RoundAt numbers::round_at(value, place) -> Fraction(NULL), [PANICS];
            ParseNumber numbers::parse_number(source) -> Plain(NUMBER.or(NULL)), [];
            ParseRadix numbers::parse_radix(source, radix) -> Plain(NUMBER.or(NULL)), [];
            ParseFormatted numbers::parse_formatted(source, format) -> Plain(NUMBER.or(NULL)), [];
            DecimalIndex numbers::decimal_index(digits) -> Whole(0.0, LONGEST, NULL), [];
            RadixText numbers::radix_text(value, radix) -> Plain(TEXT), [ALLOCATES];
            FormatNumber numbers::format_number(value, format) -> Plain(TEXT.or(NULL)), [ALLOCATES];
            // Its elements are the indexes of `keys`.
            SortOrder numbers::sort_order(keys) -> Indexes(NULL), [ALLOCATES];
            Sine math::sine(angle) -> Fraction(NONE), [];
            Cosine math::cosine(angle) -> Fraction(NONE), [];
            Tangent math::tangent(angle) -> Fraction(NONE), [];
            ArcSine math::arc_sine(value) -> Fraction(NONE), [];
            ArcCosine math::arc_cosine(value) -> Fraction(NONE), [];
            ArcTangent math::arc_tangent(value) -> Fraction(NONE), [];
            ArcTangent2 math::arc_tangent2(numerator, denominator) -> Fraction(NONE), [];
            Exponential math::exponential(power) -> Fraction(NULL), [];
            NaturalLogarithm math::natural_logarithm(value) -> Fraction(NONE), [];
            DecimalLogarithm math::decimal_logarithm(value) -> Fraction(NONE), [];
            BinaryLogarithm math::binary_logarithm(value) -> Fraction(NONE), [];
            Root math::root(value, degree) -> Fraction(NULL), [];

            Lower characters::lower(text) -> Plain(TEXT), [ALLOCATES];
            Upper characters::upper(text) -> Plain(TEXT), [ALLOCATES];
            Columns characters::columns(text) -> Whole(0.0, FIT, NONE), [];
            Subtext texts::subtext(text, from, to) -> Plain(TEXT), [ALLOCATES];
            Chunks texts::chunks(text, size) -> Array(TEXT, NONE), [ALLOCATES];
            JoinTexts texts::join_texts(pieces, separator) -> Plain(TEXT.or(NULL)), [ALLOCATES];
            Repeat texts::repeat(piece, count, separator) -> Plain(TEXT), [ALLOCATES];
            ReverseText texts::reverse_text(text) -> Plain(TEXT), [ALLOCATES];
            Trim texts::trim(text, reject) -> Plain(TEXT), [ALLOCATES];
            OccursAt texts::occurs_at(text, piece, at) -> Plain(LOGICAL), [];
            Placeholders texts::placeholders(template) -> Indexes(NONE), [ALLOCATES];
            CompileRegex patterns::compile_regex(body, flags) -> Plain(REGEX.or(NULL)), [ALLOCATES];
            Search patterns::search(subject, target, from) -> Whole(0.0, LONGEST, NULL), [];
            Split patterns::split(subject, separator) -> Array(TEXT, NONE), [ALLOCATES];
            Replace patterns::replace(subject, target, replacement, limit) -> Plain(TEXT), [ALLOCATES];
            MatchBounds patterns::match_bounds(subject, target, limit) -> Indexes(NONE), [ALLOCATES];
            Extract patterns::extract(subject, target, from, to) -> Array(TEXT, NULL), [ALLOCATES];
            // The same for a regex, whose search panics if it runs away.
            SearchRegex patterns::search_regex(subject, regex, from) -> Whole(0.0, LONGEST, NULL), [PANICS];
            SplitRegex patterns::split_regex(subject, regex) -> Array(TEXT, NONE), [PANICS, ALLOCATES];
            ReplaceRegex patterns::replace_regex(subject, regex, with, limit) -> Plain(TEXT), [PANICS, ALLOCATES];
            RegexBounds patterns::regex_bounds(subject, regex, limit) -> Indexes(NONE), [PANICS, ALLOCATES];
            ExtractRegex patterns::extract_regex(text, regex, from, to) -> Array(TEXT.or(NULL), NULL), [PANICS, ALLOCATES];
            ExtractAll patterns::extract_all(subject, regex) -> Array(TEXT.or(NULL), NONE), [PANICS, ALLOCATES];
            GroupBounds patterns::group_bounds(subject, regex) -> Indexes(NONE), [PANICS, ALLOCATES];
            RegexSize patterns::regex_size(regex) -> Whole(0.0, FIT, NONE), [];
            GroupCount patterns::group_count(regex) -> Whole(1.0, LONGEST, NULL), [];
            GroupNames patterns::group_names(regex) -> Array(TEXT.or(NULL), NULL), [ALLOCATES];
            WriteMoment moments::write_moment(layout, date, clock, minutes_east) -> Plain(TEXT), [ALLOCATES];
            ReadMoment moments::read_moment(source, layout, shift, is_lenient) -> Array(NUMBER, NULL), [ALLOCATES];
            Nanosecond moments::nanosecond(seconds) -> Whole(0.0, 999_999_999.0, NONE), [];
            // It reads everything that the value holds.
            JsonEncode json::json_encode(value, indent) -> Plain(TEXT), [PANICS, ALLOCATES];
            JsonDecode json::json_decode(source) -> Data, [PANICS, ALLOCATES];
            JsonParse json::json_parse(source) -> Data, [ALLOCATES];
            JsonOrigins json::json_origins(source) -> Data, [PANICS, ALLOCATES];
            // It reads everything that the origins hold, and tells containers apart by their identity.
            JsonRewrite json::json_rewrite(source, origins) -> Plain(TEXT), [PANICS, ALLOCATES];
            JsonNull json::json_null() -> Plain(BLOB), [ALLOCATES, OBSERVES];
            TomlParse toml::toml_parse(source) -> Data, [ALLOCATES];

            // Each blob is a new object, so making one counts as observing.
            FilledBlob blobs::filled_blob(length, bit) -> Plain(BLOB), [ALLOCATES, OBSERVES];
            TextBlob blobs::text_blob(source) -> Plain(BLOB), [ALLOCATES, OBSERVES];
            Latin1Blob blobs::latin1_blob(source) -> Plain(BLOB.or(NULL)), [ALLOCATES, OBSERVES];
            CopyBlob blobs::copy_blob(source, from, to) -> Plain(BLOB), [ALLOCATES, OBSERVES];
            ReverseBlob blobs::reverse_blob(source) -> Plain(BLOB), [ALLOCATES, OBSERVES];
            SameBits blobs::same_bits(left, right) -> Plain(LOGICAL), [OBSERVES];
            BlobText blobs::blob_text(source) -> Plain(TEXT.or(NULL)), [ALLOCATES, OBSERVES];
            BlobHexadecimal blobs::blob_hexadecimal(source) -> Plain(TEXT.or(NULL)), [ALLOCATES, OBSERVES];
            WriteBit blobs::write_bit(target, bit) -> Plain(NULL), [PANICS, ALLOCATES, OBSERVES];
            WriteFit blobs::write_fit(target, value, width) -> Plain(NULL), [PANICS, ALLOCATES, OBSERVES];
            WriteDec64 blobs::write_dec64(target, value) -> Plain(NULL), [PANICS, ALLOCATES, OBSERVES];
            WriteBlob blobs::write_blob(target, source) -> Plain(NULL), [PANICS, ALLOCATES, OBSERVES];
            WriteKim blobs::write_kim(target, value) -> Plain(NULL), [PANICS, ALLOCATES, OBSERVES];
            WriteText blobs::write_text(target, value) -> Plain(NULL), [PANICS, ALLOCATES, OBSERVES];
            WritePad blobs::write_pad(target, size) -> Plain(NULL), [PANICS, ALLOCATES, OBSERVES];
            KimLength blobs::kim_length(value) -> Whole(1.0, FIT, NULL), [];
            ReadLogical blobs::read_logical(source, at) -> Plain(LOGICAL.or(NULL)), [OBSERVES];
            ReadFit blobs::read_fit(source, at, width) -> Whole(i64::MIN as f64, i64::MAX as f64, NULL), [OBSERVES];
            ReadDec64 blobs::read_dec64(source, at) -> Plain(NUMBER.or(NULL)), [OBSERVES];
            ReadKim blobs::read_kim(source, at) -> Whole(-FIT, FIT, NULL), [OBSERVES];
            ReadText blobs::read_text(source, at) -> Plain(TEXT.or(NULL)), [ALLOCATES, OBSERVES];
            IsPad blobs::is_pad(source, at, size) -> Plain(LOGICAL.or(NULL)), [OBSERVES];

            // When the system refuses, these give the error's number.
            ReadFile files::read_file(path) -> Plain(BLOB.or(NUMBER)), [ALLOCATES, OBSERVES];
            ReadFileText files::read_file_text(path) -> Plain(TEXT.or(NUMBER)), [ALLOCATES, OBSERVES];
            WriteFile files::write_file(path, data) -> Plain(NULL.or(NUMBER)), [OBSERVES];
            AppendFile files::append_file(path, data) -> Plain(NULL.or(NUMBER)), [OBSERVES];
            FileStatus files::file_status(path, follows_links) -> Array(TEXT.or(NUMBER), NUMBER), [ALLOCATES, OBSERVES];
            ListDirectory files::list_directory(path) -> Array(TEXT, NUMBER), [ALLOCATES, OBSERVES];
            MakeDirectories files::make_directories(path) -> Plain(NULL.or(NUMBER)), [OBSERVES];
            RemoveFile files::remove_file(path) -> Plain(NULL.or(NUMBER)), [OBSERVES];
            RemoveDirectory files::remove_directory(path) -> Plain(NULL.or(NUMBER)), [OBSERVES];
            SetMode files::set_mode(path, mode) -> Plain(NULL.or(NUMBER)), [OBSERVES];
            MakeLink files::make_link(path, target) -> Plain(NULL.or(NUMBER)), [OBSERVES];
            ReadLink files::read_link(path) -> Plain(TEXT.or(NUMBER)), [ALLOCATES, OBSERVES];
            WorkingDirectory files::working_directory() -> Plain(TEXT.or(NUMBER)), [ALLOCATES, OBSERVES];
            ChangeDirectory files::change_directory(path) -> Plain(NULL.or(NUMBER)), [OBSERVES];
            MakeTemporary files::make_temporary(prefix, is_directory) -> Plain(TEXT.or(NUMBER)), [ALLOCATES, OBSERVES];
            RenameFile files::rename_file(from, to) -> Plain(NULL.or(NUMBER)), [OBSERVES];
            ReadInput files::read_input(count) -> Plain(BLOB.or(NUMBER)), [ALLOCATES, OBSERVES];
            ReadInputText files::read_input_text() -> Plain(TEXT.or(NUMBER)), [ALLOCATES, OBSERVES];
            ReadInputLine files::read_input_line() -> Plain(TEXT.or(NULL).or(NUMBER)), [ALLOCATES, OBSERVES];
            OpenReader files::open_reader(path) -> Whole(-FIT, FIT, NONE), [OBSERVES];
            ReadReaderLine files::read_reader_line(handle) -> Plain(TEXT.or(NULL).or(NUMBER)), [ALLOCATES, OBSERVES];
            CloseReader files::close_reader(handle) -> Plain(NULL), [OBSERVES];
            RefusalReason files::refusal_reason(number) -> Plain(TEXT), [ALLOCATES];
            NoteRefusal files::note_refusal(report) -> Plain(NULL), [OBSERVES];
            SettleRefusal files::settle_refusal(is_heard) -> Plain(NULL), [OBSERVES];
            WriteStream files::write_stream(stream, data) -> Whole(0.0, FIT, NONE), [OBSERVES];
            IsTerminal files::is_terminal(stream) -> Plain(LOGICAL), [OBSERVES];
            EnvironmentVariable files::environment_variable(name) -> Plain(TEXT.or(NULL)), [ALLOCATES, OBSERVES];
            WallClock files::wall_clock() -> Fraction(NONE), [OBSERVES];
            MonotonicClock files::monotonic_clock() -> Whole(0.0, i64::MAX as f64, NONE), [OBSERVES];
            ThreadLimit actors::thread_limit() -> Whole(1.0, FIT, NONE), [OBSERVES];
            ExitProcess files::exit_process(status) -> Plain(NONE), [OBSERVES];

            // The outside world. An attempt gives false if it would block, and true if it has failed.
            AwaitChange streams::await_change(function) -> Plain(NUMBER), [ALLOCATES, OBSERVES, KEEPS];
            SetbackReason streams::setback_reason() -> Plain(TEXT), [ALLOCATES, OBSERVES];
            CloseHandle streams::close_handle(handle) -> Plain(NULL), [OBSERVES];
            OpenStream streams::open_stream(path) -> Plain(attempt(NUMBER)), [OBSERVES];
            ReadStream streams::read_stream(handle, most) -> Plain(attempt(BLOB.or(NULL))), [ALLOCATES, OBSERVES];
            ReadStreamLines streams::read_stream_lines(handle, longest) -> Plain(attempt(TEXT.or(NULL))), [ALLOCATES, OBSERVES];
            PutStream streams::put_stream(handle, data) -> Plain(attempt(NULL)), [OBSERVES];
            SendStream streams::send_stream(handle) -> Plain(attempt(NULL)), [OBSERVES];
            FinishStream streams::finish_stream(handle) -> Plain(attempt(NULL)), [OBSERVES];
            LossyText streams::lossy_text(data) -> Plain(TEXT), [ALLOCATES, OBSERVES];
            HasInput streams::has_input(handle) -> Plain(LOGICAL), [OBSERVES];
            IsQuiet streams::is_quiet(handle) -> Plain(LOGICAL), [OBSERVES];

            OpenFile open_files::open_file(path, mode) -> Plain(attempt(NUMBER)), [OBSERVES];
            ReadOpenFile open_files::read_open_file(handle, count) -> Plain(attempt(BLOB)), [ALLOCATES, OBSERVES];
            ReadOpenLine open_files::read_open_line(handle) -> Plain(attempt(TEXT.or(NULL))), [ALLOCATES, OBSERVES];
            WriteOpenFile open_files::write_open_file(handle, data) -> Plain(attempt(NULL)), [OBSERVES];
            SeekOpenFile open_files::seek_open_file(handle, offset, base) -> Plain(attempt(NUMBER)), [OBSERVES];
            FlushOpenFile open_files::flush_open_file(handle) -> Plain(attempt(NULL)), [OBSERVES];
            CheckOpenFile open_files::check_open_file(handle) -> Plain(attempt(NULL)), [OBSERVES];

            IsHostAddress sockets::is_host_address(host) -> Plain(LOGICAL), [];
            BeginLookup sockets::begin_lookup(name) -> Plain(attempt(NUMBER)), [OBSERVES];
            BeginConnection sockets::begin_connection(place, port) -> Plain(attempt(NUMBER)), [OBSERVES];
            ConfirmConnection sockets::confirm_connection(handle) -> Plain(attempt(NULL)), [OBSERVES];
            BeginListening sockets::begin_listening(place, port) -> Array(NUMBER.or(TEXT).or(NULL), LOGICAL), [ALLOCATES, OBSERVES];
            AcceptConnection sockets::accept_connection(handle) -> Array(NUMBER.or(TEXT).or(NULL), attempt(NULL)), [ALLOCATES, OBSERVES];
            StopListening sockets::stop_listening(handle) -> Plain(NULL), [OBSERVES];

            WholeEnvironment processes::whole_environment() -> Array(TEXT, NONE), [ALLOCATES, OBSERVES];
            MayExecute processes::may_execute(path) -> Plain(attempt(NULL)), [OBSERVES];
            StartChild processes::start_child(path, words, environment, directory, plumbing) -> Array(NUMBER.or(NULL), LOGICAL), [ALLOCATES, OBSERVES];
            ChildEnding processes::child_ending(handle) -> Plain(attempt(NUMBER.or(TEXT))), [ALLOCATES, OBSERVES];
            SignalChild processes::signal_child(handle, name) -> Plain(attempt(NULL)), [OBSERVES];
            IsSignal processes::is_signal(name) -> Plain(LOGICAL), [];
            HeedSignal processes::heed_signal(name) -> Plain(attempt(NUMBER)), [OBSERVES];
            NextSignal processes::next_signal(handle) -> Plain(attempt(NULL)), [OBSERVES];

            ReadHead http::read_head(handle, is_request, limit) -> Data, [ALLOCATES, OBSERVES];
            ReadBody http::read_body(handle) -> Plain(attempt(BLOB.or(NULL))), [ALLOCATES, OBSERVES];
            RejectionStatus http::rejection_status() -> Whole(400.0, 599.0, NULL), [OBSERVES];
            // It reads everything that the headers hold.
            PutHead http::put_head(handle, start, headers, defaults) -> Plain(attempt(NULL)), [ALLOCATES, OBSERVES];
            PutBody http::put_body(handle, data, is_wanted) -> Plain(attempt(NULL)), [OBSERVES];
            PutChunk http::put_chunk(handle, data) -> Plain(attempt(NULL)), [OBSERVES];
            PercentEncode http::percent_encode(source, kept) -> Plain(TEXT), [ALLOCATES];
            PercentDecode http::percent_decode(source) -> Plain(TEXT.or(NULL)), [ALLOCATES];

            Sha256 bytes::sha256(data) -> Plain(BLOB), [ALLOCATES, OBSERVES];
            BeginSha256 bytes::begin_sha256() -> Plain(NUMBER), [OBSERVES];
            ContinueSha256 bytes::continue_sha256(handle, data) -> Plain(attempt(BLOB.or(NULL))), [ALLOCATES, OBSERVES];
            Blake3 bytes::blake3(data) -> Plain(BLOB), [ALLOCATES, OBSERVES];
            BeginBlake3 bytes::begin_blake3() -> Plain(NUMBER), [OBSERVES];
            ContinueBlake3 bytes::continue_blake3(handle, data) -> Plain(attempt(BLOB.or(NULL))), [ALLOCATES, OBSERVES];
            Crc32 bytes::crc32(data, so_far) -> Whole(0.0, u32::MAX as f64, NONE), [OBSERVES];
            ToBase64 bytes::to_base64(data, is_for_url) -> Plain(TEXT), [ALLOCATES, OBSERVES];
            FromBase64 bytes::from_base64(source) -> Plain(BLOB.or(NULL)), [ALLOCATES, OBSERVES];
            Gzip bytes::gzip(data, level) -> Plain(BLOB), [ALLOCATES, OBSERVES];
            Gunzip bytes::gunzip(data, limit) -> Plain(BLOB.or(NULL)), [ALLOCATES, OBSERVES];
            RandomBytes bytes::random_bytes(count) -> Plain(BLOB), [ALLOCATES, OBSERVES];
            CsvParse csv::csv_parse(source, separator, is_ragged) -> Data, [ALLOCATES];
            // It reads everything that the rows hold.
            CsvEncode csv::csv_encode(rows, separator) -> Plain(TEXT.or(NULL)), [ALLOCATES];
        }
    };
}

macro_rules! declare {
    ($($variant:ident $module:ident::$name:ident($($parameter:ident),*) -> $gives:expr, [$($effect:ident),*];)*) => {
        /// A runtime function. Its number changes between versions, so only the units built into `pit` hold one.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[repr(u16)]
        pub enum Native { $($variant),* }

        impl Native {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => stringify!($name)),* }
            }

            pub const fn arity(self) -> usize {
                match self { $(Self::$variant => <[&str]>::len(&[$(stringify!($parameter)),*])),* }
            }

            pub const fn gives(self) -> Gives {
                use self::{Gives::*, rows::*};
                match self { $(Self::$variant => $gives),* }
            }

            pub const fn effects(self) -> Effects {
                match self { $(Self::$variant => Effects::NONE$(.or(Effects::$effect))*),* }
            }
        }
    };
}

for_each_native!(declare);

impl Native {
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|native| native.name() == name)
    }
}

/// Short names for the rows of the table.
pub mod rows {
    use super::Kinds;

    pub const NONE: Kinds = Kinds::NONE;
    pub const NULL: Kinds = Kinds::NULL;
    pub const LOGICAL: Kinds = Kinds::LOGICAL;
    pub const NUMBER: Kinds = Kinds::NUMBER;
    pub const TEXT: Kinds = Kinds::TEXT;
    pub const BLOB: Kinds = Kinds::BLOB;
    pub const REGEX: Kinds = Kinds::REGEX;
    pub const ACTOR: Kinds = Kinds::ACTOR;
    /// A result of these kinds, or the logical of a setback.
    pub const fn attempt(kinds: Kinds) -> Kinds {
        kinds.or(LOGICAL)
    }
    /// No fit number is greater than this in magnitude.
    pub const FIT: f64 = (1u64 << (crate::number::FIT_BITS - 1)) as f64;
    /// The greatest address.
    pub const ADDRESS: f64 = crate::value::ADDRESS_MASK as f64;
    /// The greatest length of an array or a text. Growing past it is running out of memory.
    pub const LONGEST: f64 = i32::MAX as f64;
}

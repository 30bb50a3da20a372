//! A Delta table's log as plain data. Only this file knows the library that reads it.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use delta_kernel::expressions::ColumnName;
use delta_kernel::scan::state::{DvInfo, ScanFile};
use delta_kernel::schema::{DataType, MetadataValue, PrimitiveType, StructField};
use delta_kernel::table_features::ColumnMappingMode;
use delta_kernel::{Engine, FilteredRowVisitor, GetData, KernelError, KernelResult, RowIndexIterator, Snapshot};
use delta_kernel_default_engine::DefaultEngineBuilder;
use object_store::ObjectStore;
use roaring::RoaringBitmap;
use url::Url;

use crate::error::{Error, Message, Result, fail, invalid};
use crate::plan::{Storage, Type};
use crate::runtime::Progress;
use crate::source::remote::describe_fault;
use crate::source::shape::{Child, Shape};
use crate::text::shortened;

pub struct Log {
    pub version: u64,
    pub columns: Vec<Child>,
    pub partition_columns: Vec<String>,
    pub files: Vec<LoggedFile>,
    root: Url,
    engine: Box<dyn Engine>,
}

pub struct LoggedFile {
    pub url: Url,
    pub size: u64,
    /// By the columns' stored names. One that is missing is NULL.
    pub partition_values: HashMap<String, String>,
    /// As JSON.
    pub statistics: Option<String>,
    deletions: DvInfo,
}

impl LoggedFile {
    pub fn has_deletions(&self) -> bool {
        self.deletions.has_vector()
    }
}

impl Log {
    /// `root` ends in a slash.
    pub fn read(root: Url, store: Arc<dyn ObjectStore>, version: Option<u64>, progress: &Progress) -> Result<Self> {
        let engine: Box<dyn Engine> = Box::new(DefaultEngineBuilder::new(store).build());
        let builder = Snapshot::builder_for(root.as_str());
        let snapshot = match version {
            Some(version) => builder
                .at_version(version)
                .build(&*engine)
                .map_err(|error| explained(error).within(format_args!("version {version}"))),
            None => builder.build(&*engine).map_err(explained),
        }?;
        let settings = snapshot.table_configuration();
        let mapping = settings.column_mapping_mode();
        let columns = snapshot.schema().fields().map(|field| child(field, mapping)).collect::<Result<_>>()?;
        let (version, partition_columns) = (snapshot.version(), settings.logical_partition_columns().to_vec());
        let scan = snapshot.scan_builder().without_row_transforms().build().map_err(explained)?;
        let mut files = Vec::new();
        for batch in scan.scan_metadata(&*engine).map_err(explained)? {
            progress.check()?;
            let batch = batch.map_err(explained)?;
            let mut statistics = Statistics::default();
            statistics.visit_rows_of(&batch.scan_files).map_err(explained)?;
            for file in batch
                .visit_scan_files(Vec::new(), |files: &mut Vec<ScanFile>, file| files.push(file))
                .map_err(explained)?
            {
                files.push(LoggedFile {
                    url: root
                        .join(&file.path)
                        .map_err(|_| invalid!("its log names a file by '{}', which is no path", file.path))?,
                    size: file.size.max(0) as u64,
                    partition_values: file.partition_values,
                    statistics: statistics.0.remove(&file.path),
                    deletions: file.dv_info,
                });
            }
        }
        drop(scan);
        Ok(Self { version, columns, partition_columns, files, root, engine })
    }

    /// The numbers of a file's deleted rows, from 0.
    pub fn deleted_rows(&self, file: &LoggedFile) -> Result<RoaringBitmap> {
        let rows = file.deletions.get_row_indexes(&*self.engine, &self.root).map_err(explained)?.unwrap_or_default();
        if file.deletions.cardinality().map_err(explained)?.unwrap_or(0) != rows.len() as u64 {
            fail!("its deletion vector has another number of rows than the log says");
        }
        rows.into_iter().map(|row| u32::try_from(row).map_err(|_| invalid!("its deletion vector is damaged"))).collect()
    }
}

/// By the files' paths. The library's own visitor keeps only the number of rows.
#[derive(Default)]
struct Statistics(HashMap<String, String>);

impl FilteredRowVisitor for Statistics {
    fn selected_column_names_and_types(&self) -> (&'static [ColumnName], &'static [DataType]) {
        static NAMES: LazyLock<[ColumnName; 2]> =
            LazyLock::new(|| ["path", "stats"].map(|name| ColumnName::new([name])));
        static TYPES: [DataType; 2] = [DataType::STRING, DataType::STRING];
        (&*NAMES, &TYPES)
    }

    fn visit_filtered<'a>(&mut self, getters: &[&'a dyn GetData<'a>], rows: RowIndexIterator<'_>) -> KernelResult<()> {
        for row in rows {
            if let (Some(path), Some(statistics)) =
                (getters[0].get_str(row, "path")?, getters[1].get_str(row, "stats")?)
            {
                self.0.insert(path.to_owned(), statistics.to_owned());
            }
        }
        Ok(())
    }
}

fn child(field: &StructField, mapping: ColumnMappingMode) -> Result<Child> {
    let mut child = Child::new(&field.name, shape(&field.data_type, &field.name, mapping)?);
    if field.metadata.contains_key("__COLLATIONS") {
        fail!("the column '{}' has a collation, a feature that rowcall lacks", field.name);
    }
    if let (Some(MetadataValue::String(name)), true) =
        (field.metadata.get("delta.columnMapping.physicalName"), mapping != ColumnMappingMode::None)
    {
        child.stored_name.clone_from(name);
    }
    if let (Some(MetadataValue::Number(id)), ColumnMappingMode::Id) =
        (field.metadata.get("delta.columnMapping.id"), mapping)
    {
        child.id = Some(*id);
    }
    Ok(child)
}

fn shape(data_type: &DataType, name: &str, mapping: ColumnMappingMode) -> Result<Shape> {
    let plain = |ty| Shape::Scalar(ty, Storage::Plain);
    let lacking = |kind: &str| {
        invalid!(
            "the column '{name}' is {kind}, a type that rowcall lacks",
            help = "check the table through a connection"
        )
    };
    Ok(match data_type {
        DataType::Struct(fields) => {
            Shape::Struct(fields.fields().map(|field| child(field, mapping)).collect::<Result<_>>()?)
        }
        DataType::Array(list) => Shape::List(Box::new(shape(&list.element_type, name, mapping)?)),
        DataType::Map(map) => {
            let (key, value) = (shape(&map.key_type, name, mapping)?, shape(&map.value_type, name, mapping)?);
            Shape::Map(Box::new(Shape::Struct(vec![Child::new("key", key), Child::new("value", value)])))
        }
        DataType::Variant(_) => return Err(lacking("a variant")),
        DataType::Primitive(primitive) => match primitive {
            PrimitiveType::String => plain(Type::Text),
            PrimitiveType::Long => plain(Type::Integer),
            PrimitiveType::Integer | PrimitiveType::Short | PrimitiveType::Byte => {
                Shape::Scalar(Type::Integer, Storage::NarrowInteger)
            }
            PrimitiveType::Float => Shape::Scalar(Type::Float, Storage::SingleFloat),
            PrimitiveType::Double => plain(Type::Float),
            PrimitiveType::Boolean => plain(Type::Boolean),
            PrimitiveType::Binary => plain(Type::Binary),
            PrimitiveType::Date => plain(Type::Date),
            PrimitiveType::Timestamp => Shape::Scalar(Type::Timestamp, Storage::Zoned),
            PrimitiveType::TimestampNtz => plain(Type::Timestamp),
            PrimitiveType::Void => plain(Type::Null),
            PrimitiveType::Decimal(decimal) => plain(Type::Decimal(decimal.scale())),
            PrimitiveType::IntervalYearMonth | PrimitiveType::IntervalDayTime => return Err(lacking("an interval")),
        },
    })
}

fn explained(error: KernelError) -> Error {
    if let Some(fault) = describe_fault(&error) {
        return fault;
    }
    if matches!(error, KernelError::EmptyLog | KernelError::MissingVersion(_)) {
        return invalid!("its log lacks that version, or a commit that leads to it");
    }
    let text = error.to_string();
    let cause = shortened(text.lines().next().unwrap_or_default(), 300);
    let lower = cause.to_lowercase();
    if ["unsupported", "not supported", "unknown feature", "catalog"].iter().any(|words| lower.contains(words)) {
        return invalid!(
            "it needs a feature that rowcall lacks ({cause})",
            help = "check the table through a connection"
        );
    }
    // The library's words may quote a partition's value.
    Error::new(Message::from("its log can't be read (").value(None, cause).text(")"))
}

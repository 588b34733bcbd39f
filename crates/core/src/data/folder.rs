//! Labelled images in a folder, with a subfolder for each class.

use super::{Dataset, Loader, picture, split_rows};
use crate::candle::ToUsize2;
use crate::internal::{check, ensure, error, from_floats};
use crate::{Device, Result, Tensor};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// The PNG and JPEG files under a folder, labelled by their subfolders, like torchvision's `ImageFolder`.
///
/// Files are read only when they are asked for, as [`read_image`](super::read_image) reads them.
///
/// ```
/// # use tealight_core::data::ImageFolder;
/// # let pets = tempfile::tempdir()?;
/// # for class in ["cat", "dog"].map(|class| pets.path().join(class)) {
/// #     std::fs::create_dir(&class)?;
/// #     image::RgbImage::new(50, 40).save(class.join("1.png")).unwrap();
/// # }
/// let folder = ImageFolder::open(&pets, 32)?;
/// assert_eq!(folder.classes(), ["cat", "dog"]);
/// let (images, labels) = folder.loader(2)?.shuffle().next_batch()?;
/// assert_eq!((images.dims(), labels.dims()), (&[2, 3, 32, 32][..], &[2][..]));
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ImageFolder {
    classes: Vec<String>,
    paths: Vec<PathBuf>,
    labels: Vec<u32>,
    skipped: Vec<PathBuf>,
    size: (usize, usize),
    channels: usize,
}

impl ImageFolder {
    /// Lists the files, at any depth below each class's folder, in the order of their names. Each
    /// will be fitted to `size`, which is `224` or `(height, width)`.
    pub fn open(root: impl AsRef<Path>, size: impl ToUsize2) -> Result<Self> {
        let (root, size) = (root.as_ref(), size.to_usize2());
        check::layer_size("an image", &[3, size.0, size.1])?;
        let (mut classes, mut paths, mut labels, mut skipped) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let walk = WalkDir::new(root).min_depth(1).follow_links(true).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(|entry| !is_clutter(entry)) {
            let entry = entry.map_err(|cause| {
                error!(
                    "cannot list {root:?}: {}; check the path",
                    crate::internal::printable(&cause.to_string())
                )
            })?;
            match (entry.depth(), entry.file_type().is_dir()) {
                (1, true) => classes.push(entry.file_name().to_string_lossy().into_owned()),
                (_, true) => {}
                (2.., false) if is_image(&entry) => {
                    labels.push(classes.len() as u32 - 1);
                    paths.push(entry.into_path())
                }
                _ => skipped.push(entry.into_path()),
            }
        }
        ensure!(
            !classes.is_empty(),
            "{root:?} has no subfolders; put each class's images in one, as in cat/1.jpg and dog/1.jpg"
        );
        for (label, class) in (0..).zip(&classes) {
            ensure!(
                labels.binary_search(&label).is_ok(),
                "{:?} has no PNG or JPEG files; add some, or move the folder out, since each folder is a class",
                root.join(class)
            );
        }
        Ok(Self { classes, paths, labels, skipped, size, channels: 3 })
    }

    /// Gives one channel, and not three.
    #[must_use]
    pub fn grey(self) -> Self {
        Self { channels: 1, ..self }
    }

    /// The subfolders' names. A label is a position in these.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// The images' files.
    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// The files that are left out, as other kinds or as outside any class. Hidden ones are not listed.
    pub fn skipped(&self) -> &[PathBuf] {
        &self.skipped
    }

    /// The images to train on, and `fraction` of each class held out at random.
    pub fn split(&self, fraction: f64) -> Result<(Self, Self)> {
        let labels = Vec::from_iter(self.labels.iter().map(|&label| label.into()));
        let part = |rows: Vec<u32>| {
            let files = rows
                .iter()
                .map(|&row| (self.paths[row as usize].clone(), self.labels[row as usize]));
            let (paths, labels) = files.unzip();
            Self { paths, labels, ..self.clone() }
        };
        split_rows(&labels, fraction).map(|(train, validation)| (part(train), part(validation)))
    }

    /// Batches of `[batch, channels, height, width]` and their labels. Only one is in memory at a time.
    pub fn loader(&self, batch_size: usize) -> Result<Loader> {
        Loader::from_dataset(self.clone(), batch_size)
    }

    /// All the images and their labels, for a folder that fits in memory.
    pub fn load(&self) -> Result<(Tensor, Tensor)> {
        self.batch(&Vec::from_iter(0..self.len()))
    }
}

impl Dataset for ImageFolder {
    fn len(&self) -> usize {
        self.paths.len()
    }

    fn get(&self, index: usize) -> Result<(Tensor, Tensor)> {
        let (images, labels) = self.batch(&[index])?;
        Ok((images.get(0)?, labels.get(0)?))
    }

    /// Decodes the files on as many threads as tealight has.
    fn batch(&self, indices: &[usize]) -> Result<(Tensor, Tensor)> {
        let label = |&index: &usize| {
            let missing = || error!("image {index} is out of range: there are {}", self.len());
            self.labels.get(index).copied().ok_or_else(missing)
        };
        let (labels, (height, width)) =
            (indices.iter().map(label).collect::<Result<Vec<_>>>()?, self.size);
        let (dims, each) =
            ([indices.len(), height, width, self.channels], height * width * self.channels);
        let len = check::size(&dims)
            .map_err(|fault| error!("{fault}, or a loader with smaller batches"))?;
        let mut pixels = vec![0.; len];
        let read = |(indices, pixels): (&[usize], &mut [f32])| {
            let mut files = indices.iter().zip(pixels.chunks_mut(each));
            files.try_for_each(|(&index, pixels)| {
                picture::read_into(&self.paths[index], self.size, pixels)
            })
        };
        let share = indices.len().div_ceil(tealight_kernels::num_threads()).max(1);
        let mut parts = indices.chunks(share).zip(pixels.chunks_mut(share * each));
        std::thread::scope(|scope| {
            let own = parts.next();
            let helpers = Vec::from_iter(parts.map(|part| scope.spawn(move || read(part))));
            own.map_or(Ok(()), read)?;
            helpers
                .into_iter()
                .try_for_each(|it| it.join().unwrap_or_else(|panic| resume_unwind(panic)))
        })?;
        Ok((from_floats(pixels, &dims)?.permute((0, 3, 1, 2))?, Tensor::new(labels, &Device::Cpu)?))
    }
}

/// What file managers and archivers leave behind, such as `.DS_Store` and `._cat.jpg`.
fn is_clutter(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    name.starts_with('.') || ["__MACOSX", "Thumbs.db", "desktop.ini", "@eaDir"].contains(&&*name)
}

fn is_image(entry: &DirEntry) -> bool {
    let extension = entry.path().extension().unwrap_or_default();
    entry.file_type().is_file()
        && ["png", "jpg", "jpeg", "jfif"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

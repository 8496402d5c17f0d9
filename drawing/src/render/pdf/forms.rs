//! Writes pages of other PDFs into a file, as they are: vectors, fonts and pictures.

use super::file::{File, Reference};
use crate::file::pdfs::{Forms, Pdfs};
use crate::pages::PageId;
use protocol::board::Object;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

/// The pages that a file has taken in.
#[derive(Default)]
pub struct Embedded {
    pages: BTreeMap<PageId, Form>,
    layers: Vec<(Reference, bool)>,
}

#[derive(Clone, Copy)]
pub struct Form {
    pub number: usize,
    /// In points.
    pub size: [f64; 2],
    object: Reference,
}

impl Embedded {
    /// Pages of one PDF are written together, so that they go on sharing their fonts.
    /// A viewer's file leaves out any that holds more than it shows.
    pub fn add(
        &mut self,
        pages: &BTreeSet<PageId>,
        pdfs: &dyn Pdfs,
        is_for_viewer: bool,
        file: &mut File,
    ) -> io::Result<()> {
        for pages in Vec::from_iter(pages).chunk_by(|a, b| a.blob == b.blob) {
            let (blob, mut indexes) =
                (pages[0].blob, Vec::from_iter(pages.iter().map(|it| it.index)));
            if is_for_viewer {
                let Some(hiding) = pdfs.hiding(blob, &indexes)? else { continue };
                indexes.retain(|index| !hiding.contains(index));
            }
            let Some(forms) = pdfs.forms(blob, &indexes)? else { continue };
            for (index, (object, size)) in indexes.into_iter().zip(self.write(&forms, file)?) {
                let form = Form { number: self.pages.len(), size, object };
                self.pages.insert(PageId { blob, index }, form);
            }
        }
        Ok(())
    }

    /// Gives each page's form and size.
    fn write(&mut self, forms: &Forms, file: &mut File) -> io::Result<Vec<(Reference, [f64; 2])>> {
        let numbers: Vec<_> = forms.objects.iter().map(|_| file.reserve()).collect();
        let broken = || io::Error::other("a page of a PDF was copied wrongly");
        let number_of = |index: usize| numbers.get(index).copied().ok_or_else(broken);
        for (object, &number) in forms.objects.iter().zip(&numbers) {
            file.filled(number, |out| {
                let mut written = 0;
                for &(at, target) in &object.references {
                    out.write_all(object.body.get(written..at).ok_or_else(broken)?)?;
                    write!(out, " {} ", number_of(target)?)?;
                    written = at;
                }
                out.write_all(&object.body[written..])
            })?;
        }
        for &(layer, is_shown) in &forms.layers {
            self.layers.push((number_of(layer)?, is_shown));
        }
        forms.pages.iter().map(|&(form, size)| Ok((number_of(form)?, size))).collect()
    }

    pub fn get(&self, page: PageId) -> Option<Form> {
        self.pages.get(&page).copied()
    }

    /// Whether an object shows a page that hasn't been taken in.
    pub fn lacks(&self, object: &Object) -> bool {
        PageId::shown_by(object).is_some_and(|page| self.get(page).is_none())
    }

    /// For a dictionary of `XObject`s.
    pub fn names(&self) -> String {
        self.pages.values().map(|form| format!("/P{} {}", form.number, form.object)).collect()
    }

    /// For the catalogue, so that a layer which was hidden stays so.
    pub fn layers(&self) -> String {
        let listed = |with_shown: bool| -> String {
            let layers = self.layers.iter().filter(|layer| with_shown || !layer.1);
            layers.map(|layer| format!("{} ", layer.0)).collect()
        };
        match self.layers.is_empty() {
            true => String::new(),
            false => {
                format!("/OCProperties<</OCGs[{}]/D<</OFF[{}]>>>>", listed(true), listed(false))
            }
        }
    }
}

/// Writes a PDF that has these pages and nothing else.
pub fn write_alone(forms: &Forms, out: &mut dyn Write) -> io::Result<()> {
    let (mut file, mut embedded) = (File::new(out)?, Embedded::default());
    let (tree, content) = (file.reserve(), file.stream("", |out| write!(out, "/P Do"))?);
    let mut listed = String::new();
    for (form, [width, height]) in embedded.write(forms, &mut file)? {
        let page = file.add(format!(
            "<</Type/Page/Parent {tree}/MediaBox[0 0 {width} {height}]\
            /Resources<</XObject<</P {form}>>>>/Contents {content}>>"
        ))?;
        listed += &format!("{page} ");
    }
    file.object(tree, format!("<</Type/Pages/Count {}/Kids[{listed}]>>", forms.pages.len()))?;
    let catalog = file.add(format!("<</Type/Catalog/Pages {tree}{}>>", embedded.layers()))?;
    let info = file.add("<</Producer(Quadboard)>>")?;
    file.finish(catalog, info)
}

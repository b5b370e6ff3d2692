//! The names and files of Java methods, as a profile spells them.

/// A method as the JVM names it. Empty text means unknown.
#[derive(Debug, Default, Clone, Copy)]
pub struct JavaMethod<'a> {
    /// With slashes: `com/shop/Cart$Line`.
    pub class: &'a str,
    pub name: &'a str,
    /// The source file without its folder, which JFR does not record.
    pub file_name: &'a str,
}

impl JavaMethod<'_> {
    /// Whether the JVM generated it to link a lambda or a method handle. Java's own stack traces
    /// leave these out, and their names change from run to run.
    pub fn is_linkage(&self) -> bool {
        self.class.contains("$$Lambda") || self.class.starts_with("java/lang/invoke/LambdaForm$")
    }

    /// `com.shop.Cart$Line.total`. Overloads are one function, whose lines tell them apart.
    pub fn full_name(&self) -> String {
        format!("{}.{}", self.class.replace('/', "."), self.name)
    }

    /// `com/shop/Cart.java`, guessed from the class where the file's name is not known.
    pub fn file(&self) -> String {
        let (package, class) = self.class.split_at(self.class.rfind('/').map_or(0, |slash| slash + 1));
        if !self.file_name.is_empty() {
            return format!("{package}{}", self.file_name);
        }
        let outermost = class.split('$').find(|part| !part.is_empty()).unwrap_or(class);
        match outermost.strip_suffix("Kt") {
            Some(kotlin_file) => format!("{package}{kotlin_file}.kt"),
            None => format!("{package}{outermost}.java"),
        }
    }
}

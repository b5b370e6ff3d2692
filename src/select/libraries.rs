//! Where runtimes, standard libraries and common dependencies live, and what they are called.
//!
//! Each table is a list of words. Paths and modules are compared in lower case, with `/`.

use super::Words;

/// Parts of the path of a dependency's source or binary. Tried before `RUNTIME_PATHS`.
pub static DEPENDENCY_PATHS: Words = Words::new(
    "
    /site-packages/ /dist-packages/ /node_modules/ /.yarn/ /.cargo/registry/ /.cargo/git/ /cargo/registry/
    /pkg/mod/ @v0. @v1. @v2. @v3. @v4. @v5. /gems/ /vendor/ /third_party/ /third-party/ /thirdparty/
    /3rdparty/ /_deps/ /.conan /vcpkg /.nuget/ /.m2/ /.gradle/ /boost/ /opt/homebrew/ /nix/store/",
);

/// Parts of the path of a runtime's or the system's source or binary.
pub static RUNTIME_PATHS: Words = Words::new(
    "
    /usr/include/ /usr/lib/ /usr/lib64/ /usr/libexec/ /usr/local/lib/ /usr/local/include/ /usr/share/
    /usr/src/debug/ /usr/src/linux /lib/x86_64-linux /lib/aarch64-linux /lib/modules/ /include/c++/
    /libstdc++ /libgcc/ /libcxx/ /glibc /sysdeps/ /csu/ /nptl/ /libio/ /stdio-common/ /crt/ /vctools/
    /minkernel/ /rustc/ /rustlib/ /rust/deps/ /vc/include/ /vc/crt /usr/local/go/
    /goroot/ /lib/python2 /lib/python3 /lib64/python3 /lib/pypy /python.framework/ /lib/ruby/ /lib/jvm/
    /node: /bun: /ext: /<frozen /<internal: /<built-in /<cfunc /<string> /_/src/libraries/ /_/src/coreclr/
    /microsoft.netcore.app/ /microsoft.aspnetcore.app/ /windows/system32/ /windows/syswow64/
    /windows/microsoft.net/ /windows/assembly/ /msvc/ /system/library/ /system/lib /system/framework/
    /system/bin/ /apex/ /xcode.app/ /commandlinetools/ /chrome-extension: /resource:/ /self-hosted",
);

/// The folders that glibc's debug information names from `./` or `../`.
pub static GLIBC_FOLDERS: Words = Words::new(
    "
    assert ctype debug dirent dlfcn elf iconv include inet io locale malloc math misc nss posix resolv rt
    setjmp signal socket stdlib string sysvipc time wcsmbs",
);

/// The names of runtime and system modules, up to their first `.` or `-`.
pub static RUNTIME_MODULES: Words = Words::new(
    "
    libc libm libdl librt libpthread libgcc_s libstdc++ libc++ libc++abi ld linux vmlinux kernel kallsyms
    libz libssl libcrypto libgomp libjemalloc libtcmalloc libasan libunwind libglib libjvm libjava libjli
    libnio libnet libzip libasyncprofiler libart libcoreclr libclrjit libhostfxr libhostpolicy libsystem
    libpython3 python python3 libruby ruby node libnode java dotnet bash dash sh ntdll ntoskrnl kernel32
    kernelbase user32 win32u win32k gdi32 advapi32 ws2_32 mswsock combase ole32 rpcrt4 hal ntfs fltmgr wow64
    wow64cpu ucrtbase ucrtbased msvcrt msvcr90 msvcr100 msvcr110 msvcr120 msvcr120d msvcp120 msvcp120d
    msvcp140 msvcp140d vcruntime140 vcruntime140d d3d11 d3d12 dxgi opengl32 clr clrjit coreclr hostfxr
    hostpolicy mscorlib mscoree mscoreei netstandard system microsoft presentationframework presentationcore
    windowsbase dyld libdyld libdispatch libobjc libswiftcore corefoundation foundation appkit uikitcore
    hitoolbox audiotoolbox coreaudio coretext coreservices cfnetwork iokit metal security skylight
    systemconfiguration quartzcore coregraphics mach_kernel unix genunix",
);

/// The leading parts of the names of runtime and standard library functions.
pub static RUNTIME_NAMESPACES: Words = Words::new(
    "
    std core alloc hashbrown __gnu_cxx __cxxabiv1 v8 node java javax jdk sun com.sun kotlin kotlinx scala
    clojure groovy android dalvik libcore art System Microsoft Interop Internal MS FSharp dynamicClass
    Kernel Enumerable",
);

/// The leading parts of the names of functions in widely used dependencies.
pub static DEPENDENCY_NAMESPACES: Words = Words::new(
    "
    boost absl folly fmt google grpc nlohmann Eigen tbb spdlog tokio tokio_util mio hyper serde serde_core serde_json
    rayon rayon_core regex regex_automata regex_syntax memchr aho_corasick crossbeam_channel crossbeam_deque
    crossbeam_epoch parking_lot futures_util futures_executor indexmap rand clap_builder
    org.apache org.springframework org.hibernate org.eclipse org.jboss org.glassfish org.junit org.gradle
    org.slf4j org.postgresql org.h2 org.sqlite org.mozilla org.codehaus org.jetbrains org.openjdk org.yaml
    com.google com.fasterxml com.mysql com.zaxxer com.mongodb com.amazonaws software.amazon io.netty io.grpc
    io.vertx io.ktor io.micrometer io.opentelemetry io.reactivex io.undertow ch.qos net.bytebuddy jakarta
    okhttp3 okio reactor akka androidx oracle.jdbc redis.clients one.profiler io.prometheus
    Newtonsoft Npgsql Dapper Serilog NLog log4net AutoMapper MediatR Polly Grpc Google Amazon Azure MongoDB
    StackExchange MySql MySqlConnector RabbitMQ Confluent Quartz Hangfire Castle Autofac NUnit Xunit
    BenchmarkDotNet JetBrains OpenTelemetry UnityEngine OpenTK Sentry Avalonia DevExpress
    ActiveRecord ActiveSupport ActionView ActionController ActionDispatch Rack Puma Bundler Gem",
);

/// The first element of the import paths of Go's standard library.
pub static GO_PACKAGES: Words = Words::new(
    "
    archive bufio bytes cmp compress container context crypto database debug embed encoding errors expvar
    flag fmt go hash html image index internal io iter log maps math mime net os path reflect regexp runtime
    slices sort strconv strings sync syscall testing text time unicode unique vendor",
);

/// Python's standard modules, for profilers that cut paths down to the import name.
pub static PYTHON_MODULES: Words = Words::new(
    "
    _collections_abc _pydecimal _strptime _weakrefset abc argparse ast asyncio base64 bisect bz2 calendar
    codecs collections concurrent configparser contextlib copy copyreg csv ctypes dataclasses datetime
    decimal difflib dis email encodings enum fnmatch fractions functools genericpath gettext glob gzip
    hashlib heapq hmac html http importlib inspect io ipaddress json linecache locale logging lzma mimetypes
    multiprocessing ntpath os pathlib pickle pkgutil platform posixpath pprint queue random re reprlib runpy
    sched selectors shlex shutil signal site socket socketserver sqlite3 sre_compile sre_parse ssl statistics
    string subprocess tarfile tempfile textwrap threading timeit tokenize traceback types typing unittest
    urllib uuid warnings weakref xml zipfile zipimport zoneinfo",
);

/// Widely used Python packages, for the same profilers.
pub static PYTHON_PACKAGES: Words = Words::new(
    "
    PIL _pytest aiohttp anyio attr boto3 botocore bs4 celery click dateutil django fastapi flask gevent grpc
    gunicorn httpcore httpx jinja2 lxml matplotlib networkx numpy pandas pkg_resources pluggy psycopg psycopg2
    pydantic pymongo pymysql pytest pytz redis requests rich scipy setuptools six sklearn sqlalchemy starlette
    tensorflow torch tornado tqdm transformers urllib3 uvicorn werkzeug yaml",
);

/// The C library's and the runtimes' functions that carry no namespace and no leading underscore.
pub static RUNTIME_FUNCTIONS: Words = Words::new(
    "
    start start_thread thread_start clone clone3 thread_proxy execute_native_thread_routine syscall exit
    mainCRTStartup wmainCRTStartup WinMainCRTStartup invoke_main BaseThreadInitThunk RtlUserThreadStart
    malloc calloc realloc free cfree posix_memalign sysmalloc malloc_consolidate tcache_get tcache_put
    unlink_chunk new_do_write mmap munmap mremap madvise mprotect brk sbrk memcpy memmove memset memcmp memchr bcmp strlen
    strnlen strcmp strncmp strcasecmp strcpy strncpy stpcpy strcat strchr strrchr strstr strdup strtok strtod
    strtol strtoul atoi atof qsort qsort_r msort_with_tmp bsearch printf fprintf sprintf snprintf vfprintf
    vsnprintf sscanf fscanf puts fputs fputc putchar fgets fgetc getc getline fread fwrite fflush fopen fclose
    fseek open open64 openat close stat fstat lstat lseek ioctl fcntl pow exp log log2 log10 sqrt sin cos tan
    atan2 fmod floor rand random time gettimeofday clock_gettime localtime mktime strftime regcomp regexec
    getenv fork execve dlopen dlsym deflate inflate crc32 Interpreter call_stub JavaMain ThreadJavaMain
    thread_native_entry",
);

/// The starts of the names of other such functions.
pub static RUNTIME_PREFIXES: Words = Words::new(
    "
    _ pthread_ Py Builtins_ Builtin: uv_ JVM_ Java_java Java_sun Java_jdk jni_ jbyte_ jshort_ jint_ jlong_
    JIT_ IL_STUB objc_ swift_ rb_ vm_exec je_ mi_ tc_ THUNK: DYLD-STUB ? ILT+",
);

/// The starts of the names at which the Linux kernel is entered. All that they call is the kernel.
pub static KERNEL_ENTRIES: Words = Words::new("
    entry_SYSCALL do_syscall_ system_call tracesys el0_ el0t_ el1h_ asm_exc_ asm_sysvec_ asm_common_interrupt
    page_fault async_page_fault apic_timer_interrupt ret_from_ secondary_startup common_startup start_secondary");
